#pragma once

// The index of a model in several files says which of them holds each tensor:
//
//     {"weight_map": {"lm_head.weight": "model-00002-of-00002.safetensors", ...}}

#include <cstddef>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "tfdsl/io/checkpoints/contents.hpp"
#include "tfdsl/io/json/json_file.hpp"
#include "tfdsl/io/source.hpp"

namespace tfdsl::detail {

class ShardIndex {
 public:
  ShardIndex(const SourceFile& file, const io::Limits& limits) : file_(file) {
    if (file.seekable_size() > limits.max_header_bytes) {
      file.refuse(past_limit("the index", "max_header_bytes", limits.max_header_bytes));
    }
    const SharedJsonMembers members = read_json_file(file, limits).members;
    const auto found = members->find("weight_map");
    if (found == members->end() || !std::holds_alternative<SharedJsonMembers>(found->second)) {
      file.refuse(R"(it is JSON, but no index of shards: it has no object "weight_map")");
    }
    weight_map_ = std::get<SharedJsonMembers>(found->second);
    for (const auto& [tensor, value] : *weight_map_) {
      const auto* shard = std::get_if<std::string>(&value);
      if (shard == nullptr) {
        file.refuse(fmt::format("the shard of {:?} is not a string", excerpt(tensor)));
      }
      if (!is_file_name(*shard)) {
        file.refuse(fmt::format("the shard {:?} is not the plain name of a file beside the index",
                                excerpt(*shard)));
      }
      shards_.insert(*shard);
    }
    if (!file.is_path()) file.refuse("an index must be given by its path, to find its shards");
  }

  [[nodiscard]] const std::set<std::string>& shards() const { return shards_; }

  /// Links are not resolved: in Hugging Face's cache, the index and each shard are links to blobs.
  [[nodiscard]] std::filesystem::path path_of(const std::string& shard) const {
    return path_from_text(file_.name()).replace_filename(path_from_text(shard));
  }

  /// Adds the tensors of a shard to `all`, but for those that the index assigns to another.
  void merge(const std::string& shard, TensorTable table, TensorTable& all) const {
    for (auto& [name, tensor] : table.tensors) {
      const auto listed = weight_map_->find(name);
      if (listed != weight_map_->end() && std::get<std::string>(listed->second) != shard) continue;
      if (!all.tensors.emplace(name, std::move(tensor)).second) {
        file_.refuse(fmt::format("{:?} is in two shards, and not in the index", excerpt(name)));
      }
    }
    for (const auto& [key, text] : table.metadata) {
      if (all.metadata.emplace(key, text).first->second != text && key.starts_with("tfdsl.")) {
        file_.refuse(fmt::format("its shards disagree on {:?}", excerpt(key)));
      }
    }
    all.is_from_pytorch |= table.is_from_pytorch;
  }

  void check_complete(const TensorTable& all) const {
    for (const auto& [name, shard] : *weight_map_) {
      if (all.tensors.contains(name)) continue;
      file_.refuse(fmt::format("it puts {:?} in {:?}, which does not hold it", excerpt(name),
                               excerpt(std::get<std::string>(shard))));
    }
  }

 private:
  static bool is_file_name(std::string_view name) {
    return !name.empty() && name != "." && name != ".." &&
           name.find_first_of(std::string_view("/\\\0", 3)) == std::string_view::npos;
  }

  const SourceFile& file_;
  SharedJsonMembers weight_map_;
  std::set<std::string> shards_;
};

}  // namespace tfdsl::detail
