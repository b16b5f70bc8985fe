#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>

#include "tfdsl/io/npy_header.hpp"
#include "tfdsl/io/output.hpp"

namespace tfdsl {
namespace detail {

inline AnyTensor read_npy(const io::Source& source, const Declared& wanted,
                          const io::Limits& limits) {
  const SourceFile file("load_npy", source);
  InputStream input(file);
  return read_array(input, read_npy_header(input, limits), wanted, limits);
}

/// `subject` opens an error.
inline void write_npy(std::string_view subject, const Array& array,
                      const std::function<void(Bytes)>& write) {
  const DataType dtype = array.buffer->dtype;
  for (const auto& [known, code] : npy_types) {
    if (known != dtype) continue;
    write(bytes_of(npy_header(fmt::format("{}{}", element_size(dtype) == 1 ? '|' : '<', code),
                              array.extents)));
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
  write(bytes_of(npy_header(fmt::format("|S{}", longest), array.extents)));
  for (const std::string& text : strings_of(array)) {
    write(bytes_of(text + std::string(longest - text.size(), '\0')));
  }
}

}  // namespace detail

namespace io {

using NpyTypes = Delete<bfloat16, ValueTypes>;

/// Reads a .npy file of any version, byte order and axis order. Throws `FormatError`.
inline AnyTensor load_npy(const Source& source, const Limits& limits = {}) {
  return detail::read_npy(source, {}, limits);
}

/// Reads a .npy file that must hold an `X`: another dtype, rank or static size is a `FormatError`.
template <TypedTensor X>
  requires OneOf<typename X::value_type, NpyTypes> && SameDevice<typename X::device_type, Cpu>
X load_npy(const Source& source, const Limits& limits = {}) {
  return detail::read_npy(source, detail::declared_by<X>, limits).template as<X>();
}

/// Replaces the file whole, or throws and leaves it as it was. Strings become NumPy's `bytes_`.
template <std::same_as<AnyTensor> Any>
void save_npy(const std::filesystem::path& path, const Any& tensor) {
  detail::OutputFile file("save_npy", path);
  detail::write_npy("save_npy", detail::Access::value(tensor),
                    [&](detail::Bytes bytes) { file.write(bytes); });
  file.commit();
}

template <OneOf<NpyTypes> T, class S>
void save_npy(const std::filesystem::path& path, const Tensor<T, S>& tensor) {
  save_npy(path, AnyTensor(tensor));
}

}  // namespace io
}  // namespace tfdsl
