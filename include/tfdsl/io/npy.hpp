#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "tfdsl/io/arrays/npy_header.hpp"
#include "tfdsl/io/streams/output.hpp"

namespace tfdsl {
namespace detail {

inline AnyTensor read_npy(const io::Source& source, const Declared& wanted,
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
void save_npy(const std::filesystem::path& path, const Any& tensor, const Limits& limits = {}) {
  detail::OutputFile file("save_npy", path);
  std::uint64_t claimed = 0;
  detail::write_npy("save_npy", detail::Access::value(tensor), limits, claimed,
                    [&](detail::Bytes bytes) { file.write(bytes); });
  file.commit();
}

template <OneOf<NpyTypes> T, class S>
void save_npy(const std::filesystem::path& path, const Tensor<T, S>& tensor,
              const Limits& limits = {}) {
  save_npy(path, AnyTensor(tensor), limits);
}

}  // namespace io
}  // namespace tfdsl
