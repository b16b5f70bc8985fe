#pragma once

// The formats of packed weights. `float`, `bfloat16` and `float16` are formats too.

#include <cstddef>

#include "tfdsl/types/dtypes.hpp"
#include "tfdsl/types/pack.hpp"

namespace tfdsl {

/// GGUF's blocks of 32 integers of 8 bits and a float16 scale: 8.5 bits a weight.
struct Q8_0 {};  // NOLINT(readability-identifier-naming)
/// The same with integers of 4 bits: 4.5 bits a weight.
struct Q4_0 {};  // NOLINT(readability-identifier-naming)
/// Integers of 8 bits, and a `float` scale for each output channel.
struct Int8 {};
/// Each weight has the format that it has in the file from which it is loaded.
struct AsStored {};

/// A string literal as a template argument: whole parts of the paths of some fields.
template <std::size_t Size>
struct PathParts {
  /// The characters of the literal, with its terminating null.
  char text[Size]{};

  constexpr PathParts() = default;
  constexpr PathParts(const char (&literal)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) text[i] = literal[i];
  }
};

/// `Format` is a way to store a packed weight: a float type of 16 or 32 bits, a quantized format,
/// or `AsStored`.
template <class Format>
concept WeightFormat =
    detail::is_among<Format, float, bfloat16, float16, Q8_0, Q4_0, Int8, AsStored>;

namespace detail {
template <class Format>
inline constexpr int block_size = is_among<Format, Q8_0, Q4_0> ? 32 : 1;
}  // namespace detail

}  // namespace tfdsl
