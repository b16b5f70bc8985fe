#pragma once

#include <concepts>
#include <cstdint>

#include "tfdsl/io/elements.hpp"
#include "tfdsl/io/limits.hpp"
#include "tfdsl/io/source.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail {
AnyTensor read_idx(const io::Source& source, const Declared& wanted, const io::Limits& limits);
}  // namespace tfdsl::detail
#else
#include "tfdsl/io/arrays/idx_file.hpp"
#endif

namespace tfdsl::io {

/// The six dtypes that the IDX format, which is MNIST's, can store.
using IdxTypes = TypeList<std::uint8_t, std::int8_t, std::int16_t, std::int32_t, float, double>;

/// Reads an IDX file, plain or gzip, of any dtype and rank. Throws `FormatError`.
inline AnyTensor load_idx(const Source& source, const Limits& limits = {}) {
  return detail::read_idx(source, {}, limits);
}

/// Reads an IDX file that must hold an `X`: another dtype, rank or static size is a `FormatError`.
template <TypedTensor X>
  requires OneOf<typename X::value_type, IdxTypes> && SameDevice<typename X::device_type, Cpu>
X load_idx(const Source& source, const Limits& limits = {}) {
  return detail::read_idx(source, detail::declared_by<X>, limits).template as<X>();
}

/// Reads one file for each of `Xs`, such as images and their labels, into a `List`.
template <TypedTensor... Xs, std::convertible_to<Source>... Sources>
  requires(sizeof...(Xs) > 1 && sizeof...(Xs) == sizeof...(Sources)) &&
          OneOfs<TypeList<typename Xs::value_type...>, IdxTypes>
List<Xs...> load_idx(const Sources&... sources) {
  return {load_idx<Xs>(sources)...};
}

}  // namespace tfdsl::io
