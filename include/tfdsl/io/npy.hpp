#pragma once

#include <concepts>
#include <filesystem>

#include "tfdsl/io/elements.hpp"
#include "tfdsl/io/limits.hpp"
#include "tfdsl/io/source.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail {
AnyTensor read_npy(const io::Source& source, const Declared& wanted, const io::Limits& limits);
void write_npy_file(const std::filesystem::path& path, const Array& array,
                    const io::Limits& limits);
}  // namespace tfdsl::detail
#else
#include "tfdsl/io/arrays/npy_file.hpp"
#endif

namespace tfdsl::io {

/// The dtypes that a .npy file can store: `bool`, strings, and all numbers except `bfloat16`.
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
  detail::write_npy_file(path, detail::Access::value(tensor), limits);
}

template <OneOf<NpyTypes> T, class S>
void save_npy(const std::filesystem::path& path, const Tensor<T, S>& tensor,
              const Limits& limits = {}) {
  save_npy(path, AnyTensor(tensor), limits);
}

}  // namespace tfdsl::io
