#pragma once

// The 16-bit dtypes round from and widen to `float`, in which all their arithmetic is done.

#include <cstdint>
#include <type_traits>

#include "tfdsl/types/dtypes.hpp"

namespace tfdsl {
namespace detail {

// half_bits.hpp defines these, here or in the library `tfdsl::kernels`.
template <class Half>
std::uint16_t half_bits(float value);
template <class Half>
float half_value(std::uint16_t bits);

}  // namespace detail

/// IEEE binary16: 11 significant bits, and a largest value of 65504.
class float16 {
 public:
  float16() = default;
  template <class Number>
    requires std::is_arithmetic_v<Number>
  float16(Number value) : bits_(detail::half_bits<float16>(static_cast<float>(value))) {}
  /// Converts implicitly and exactly, so arithmetic on a `float16` is done in `float`.
  operator float() const { return detail::half_value<float16>(bits_); }

 private:
  std::uint16_t bits_ = 0;
};

/// The upper half of a `float`: 8 significant bits, and the range of `float`.
class bfloat16 {
 public:
  bfloat16() = default;
  template <class Number>
    requires std::is_arithmetic_v<Number>
  bfloat16(Number value) : bits_(detail::half_bits<bfloat16>(static_cast<float>(value))) {}
  /// Converts implicitly and exactly, so arithmetic on a `bfloat16` is done in `float`.
  operator float() const { return detail::half_value<bfloat16>(bits_); }

 private:
  std::uint16_t bits_ = 0;
};

}  // namespace tfdsl

#ifndef TFDSL_PRECOMPILED_KERNELS
#include "tfdsl/storage/half_bits.hpp"
#endif
