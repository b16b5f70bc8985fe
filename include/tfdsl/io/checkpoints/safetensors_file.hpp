#pragma once

// Writes and reads the tensors of a safetensors file.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/backend/cpu/narrow/packing.hpp"
#include "tfdsl/io/archive.hpp"
#include "tfdsl/io/checkpoints/packed_entries.hpp"
#include "tfdsl/io/checkpoints/stored_elements.hpp"
#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/safetensors_header.hpp"
#include "tfdsl/io/streams/output.hpp"
#include "tfdsl/io/streams/utf8.hpp"

namespace tfdsl::detail {

inline std::string json_string(const std::string& text) {
  if (!is_utf8(text)) {
    fail<ValueError>("save: names and metadata must be UTF-8, but {:?} is not", excerpt(text));
  }
  return nlohmann::json(text).dump();
}

/// Collects tensors, and then writes them straight from their own memory.
class SafetensorsWriter {
 public:
  io::Metadata metadata;
  io::Limits limits;

  /// The format has no complex128, so that is written as float64 with a last axis of 2.
  void add(const std::string& name, const Array& array, const Layout& view) {
    Declared stored{array.buffer->dtype, view.extents};
    if (stored.dtype == DataType::complex128 && stored.extents.rank < max_rank) {
      stored.dtype = DataType::float64;
      stored.extents.push_back(2);
    }
    insert(name, {array.detached(), view, stored});
  }

  /// A packed weight, on any device. It needs the newest format.
  void add_packed(const std::string& name, const Array& weight) {
    const PackedWeight& own = *packed_weight(weight);
    metadata[std::string(version_key)] = fmt::format("{}", checkpoint_version);
    metadata[std::string(packed_key) + name] =
        packed_note(facts_of(own.matrix.format).name, own.is_table);
    insert(name, {weight.detached(), std::nullopt, rows_of(own.matrix)});
  }

  /// The widest elements come first, so that every tensor is aligned.
  void write(const std::function<void(Bytes)>& write) const {
    std::multimap<std::size_t, const std::pair<const std::string, Entry>*, std::greater<>> by_width;
    for (const auto& entry : entries_) {
      by_width.emplace(element_size(entry.second.view ? entry.second.array.buffer->dtype
                                                      : entry.second.stored.dtype),
                       &entry);
    }
    std::string json;
    for (const auto& [key, text] : metadata) {
      json += fmt::format("{}{}:{}", json.empty() ? "" : ",", json_string(key), json_string(text));
    }
    json = fmt::format(R"({{"{}":{{{}}})", metadata_key, json);
    std::size_t end = 0;
    for (const auto& [width, named] : by_width) {
      const auto& [name, entry] = *named;
      const std::size_t begin = std::exchange(end, end + entry.stored.bytes());
      json +=
          fmt::format(R"(,{}:{{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})",
                      json_string(name), entry.dtype_name, Sizes{entry.stored.extents}, begin, end);
    }
    json += '}';
    json.append((8 - json.size() % 8) % 8, ' ');
    check_readable("save", fmt::format("the header of {} tensors", entries_.size()), json.size(),
                   "max_header_bytes", limits.max_header_bytes);
    write(bytes_of(packed(std::uint64_t{json.size()}) + json));
    for (const auto& [width, named] : by_width) {
      const Entry& entry = named->second;
      entry.view ? write_elements(elements_of(entry.array).data(), width, *entry.view, write)
                 : write_rows(entry.array, write);
    }
  }

  void save(const std::filesystem::path& path) const {
    OutputFile file("save", path);
    write([&](Bytes bytes) { file.write(bytes); });
    file.commit();
  }

  [[nodiscard]] std::vector<std::byte> bytes() const {
    std::vector<std::byte> all;
    write([&](Bytes more) { all.insert(all.end(), more.begin(), more.end()); });
    return all;
  }

 private:
  struct Entry {
    Array array;
    /// None for rows.
    std::optional<Layout> view;
    Declared stored;
    std::string_view dtype_name = {};
  };

  void insert(const std::string& name, Entry entry) {
    const auto* const type = std::ranges::find(safetensors_types, entry.stored.dtype,
                                               &std::pair<DataType, std::string_view>::first);
    if (type == std::end(safetensors_types)) {
      fail<ValueError>("save: {:?} is {}, which safetensors cannot hold", name,
                       entry.stored.text());
    }
    entry.dtype_name = type->second;
    if (name == metadata_key || !entries_.emplace(name, std::move(entry)).second) {
      fail<ValueError>("save: the name {:?} is already taken", name);
    }
  }

  std::map<std::string, Entry> entries_;
};

TFDSL_ENTRY_POINT io::TensorFile read_safetensors(const io::Source& source, bool cast_dtypes,
                                                  const io::Limits& limits) {
  const SourceFile file("load_safetensors", source);
  return read_all(read_safetensors_header(file, limits), cast_dtypes);
}

}  // namespace tfdsl::detail
