#pragma once

// Reads and writes the one array of a .npy file.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "tfdsl/io/arrays/npy_header.hpp"
#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/streams/output.hpp"

namespace tfdsl::detail {

TFDSL_ENTRY_POINT AnyTensor read_npy(const io::Source& source, const Declared& wanted,
                                     const io::Limits& limits) {
  const SourceFile file("load_npy", source);
  InputStream input(file);
  return read_array(input, read_npy_header(input, limits), wanted, limits);
}

/// `subject` opens an error. `claimed` is what a reader counts against `max_bytes`, which grows.
inline void write_npy(std::string_view subject, const Array& array, const io::Limits& limits,
                      std::uint64_t& claimed, const std::function<void(Bytes)>& write) {
  const Declared declared = Declared::of(array);
  const DataType dtype = declared.dtype;
  const auto write_header = [&](std::string_view descr, std::size_t width) {
    const std::string header = npy_header(descr, array.extents);
    claimed += std::max(header.size() + declared.count() * width, declared.bytes());
    check_readable(subject, "the content", claimed, "max_bytes", limits.max_bytes);
    write(bytes_of(header));
  };
  for (const auto& [known, code] : npy_types) {
    if (known != dtype) continue;
    write_header(fmt::format("{}{}", element_size(dtype) == 1 ? '|' : '<', code),
                 element_size(dtype));
    return write(elements_of(array));
  }
  if (dtype != DataType::string) fail<ValueError>("{}: NumPy has no {}", subject, dtype);
  std::size_t longest = 1;
  for (const std::string& text : strings_of(array)) {
    if (text.ends_with('\0')) {
      fail<ValueError>("{}: NumPy would drop the zero byte that ends {:?}", subject, excerpt(text));
    }
    longest = std::max(longest, text.size());
  }
  write_header(fmt::format("|S{}", longest), longest);
  for (const std::string& text : strings_of(array)) {
    write(bytes_of(text + std::string(longest - text.size(), '\0')));
  }
}

TFDSL_ENTRY_POINT void write_npy_file(const std::filesystem::path& path, const Array& array,
                                      const io::Limits& limits) {
  OutputFile file("save_npy", path);
  std::uint64_t claimed = 0;
  write_npy("save_npy", array, limits, claimed, [&](Bytes bytes) { file.write(bytes); });
  file.commit();
}

}  // namespace tfdsl::detail
