#pragma once

// Tests for NaN and infinity that read the bits. Under -ffinite-math-only, which -ffast-math and
// -Ofast include, the compiler answers `std::isnan`, `std::isinf` and `x != x` without looking.

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace tfdsl::detail {

template <class T>
concept BinaryFloat = std::same_as<T, float> || std::same_as<T, double>;

template <BinaryFloat T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <BinaryFloat T>
inline constexpr auto infinity_bits =
    static_cast<BitsOf<T>>(sizeof(T) == 4 ? 0x7F80'0000U : 0x7FF0'0000'0000'0000U);

/// The bits of `x` without its sign, which order as the magnitudes do, with NaN past infinity.
template <BinaryFloat T>
BitsOf<T> magnitude_bits(const T& x) {
  auto bits = std::bit_cast<BitsOf<T>>(x);
#if __FINITE_MATH_ONLY__
  asm("" : "+r"(bits));  // Or clang sees what the bits are tested for, and folds that too.
#endif
  return bits & (std::numeric_limits<BitsOf<T>>::max() >> 1U);
}

template <BinaryFloat T>
bool holds_nan(const T& x) {
  return magnitude_bits(x) > infinity_bits<T>;
}

template <BinaryFloat T>
bool holds_infinity(const T& x) {
  return magnitude_bits(x) == infinity_bits<T>;
}

template <BinaryFloat T>
bool holds_finite(const T& x) {
  return magnitude_bits(x) < infinity_bits<T>;
}

}  // namespace tfdsl::detail
