#pragma once

// Opens weights in any container, which it tells by content, as one table of stored tensors.

#include <algorithm>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "tfdsl/io/checkpoints/shard_index.hpp"
#include "tfdsl/io/checkpoints/stored_elements.hpp"
#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/gguf/reader.hpp"
#include "tfdsl/io/pytorch/pytorch_file.hpp"
#include "tfdsl/io/safetensors_header.hpp"

namespace tfdsl::detail {

/// The file that stands for a folder as Hugging Face lays one out. Any other source stays as it is.
inline io::Source file_of_weights(const char* op, const io::Source& source) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (!SourceFile::is_path(source) || !fs::is_directory(SourceFile::path_of(source), ignored))
    return source;
  std::string tried;
  for (const char* name : {"model.safetensors", "model.safetensors.index.json", "pytorch_model.bin",
                           "pytorch_model.bin.index.json"}) {
    const fs::path path = SourceFile::path_of(source) / name;
    if (fs::exists(fs::symlink_status(path, ignored))) return path;
    tried += fmt::format("{}{}", tried.empty() ? "" : ", ", name);
  }
  fail<FileError>("{}: {}: it is a directory with none of {}", op, source.name(), tried);
}

/// Keeps open the files that its table refers to.
class WeightFiles {
 public:
  WeightFiles(const char* op, const io::Source& source, const io::Limits& limits)
      : limits_(limits) {
    const SourceFile& file = files_.emplace_back(op, file_of_weights(op, source));
    table_ = is_json(start_of(file)) ? read_shards(file) : read_table(file);
  }
  WeightFiles(const WeightFiles&) = delete;
  WeightFiles& operator=(const WeightFiles&) = delete;

  [[nodiscard]] const TensorTable& table() const { return table_; }
  [[nodiscard]] TensorTable& table() { return table_; }

  [[noreturn]] void refuse(std::string_view reason) const { files_.front().refuse(reason); }

 private:
  static std::string start_of(const SourceFile& file) {
    return file.read_text(0, std::min<std::uint64_t>(file.seekable_size(), 64), "its start");
  }

  /// A safetensors file may begin with any byte, but the upper half of its first number is 0.
  static bool is_json(std::string_view start) {
    if (start.size() >= 8 && number_at<std::uint32_t>(start, 4) == 0) return false;
    constexpr std::string_view space_or_byte_order_mark{" \t\r\n\0\xEF\xBB\xBF\xFE\xFF", 10};
    const std::size_t first = start.find_first_not_of(space_or_byte_order_mark);
    return first != std::string_view::npos && start[first] == '{';
  }

  TensorTable read_table(const SourceFile& file) {
    const std::string start = start_of(file);
    if (pytorch::is_zip_form(start)) return pytorch::read_zip_form(file, limits_, inflated_);
    if (pytorch::is_plain_form(start)) return pytorch::read_plain_form(file, limits_);
    if (start.starts_with(gguf::magic)) return gguf::Reader(file, limits_).read_table();
    return read_safetensors_header(file, limits_);
  }

  TensorTable read_shards(const SourceFile& file) {
    const ShardIndex index(file, limits_);
    TensorTable all;
    for (const std::string& shard : index.shards()) {
      index.merge(shard, read_table(files_.emplace_back(file.op(), index.path_of(shard))), all);
    }
    index.check_complete(all);
    return all;
  }

  io::Limits limits_;
  std::deque<SourceFile> files_;
  std::deque<pytorch::Inflated> inflated_;
  TensorTable table_;
};

TFDSL_ENTRY_POINT io::TensorFile read_pytorch(const io::Source& source, bool cast_dtypes,
                                              const io::Limits& limits) {
  return read_all(WeightFiles("load_pytorch", source, limits).table(), cast_dtypes);
}

}  // namespace tfdsl::detail
