#pragma once

// NaN and infinity, and tests for them that read the bits. Under -ffinite-math-only, which
// -ffast-math and -Ofast include, the compiler answers `std::isnan`, `std::isinf` and `x != x`
// without looking.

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

/// False for NaN.
template <BinaryFloat T>
bool is_within(const T& x, std::type_identity_t<T> low, std::type_identity_t<T> high) {
  return !holds_nan(x) && low <= x && x <= high;
}

/// Whether the compiler may give a comparison of these any answer, where NaN should give false.
template <class T>
bool hides_nan([[maybe_unused]] const T& a, [[maybe_unused]] const T& b) {
#if __FINITE_MATH_ONLY__
  if constexpr (BinaryFloat<T>) {
    return holds_nan(a) || holds_nan(b);
  } else if constexpr (requires { a.imag(); }) {
    return hides_nan(a.real(), b.real()) || hides_nan(a.imag(), b.imag());
  }
#endif
  return false;
}

// There they are variables, because clang drops what it can see to be computed from such a value.
#if __FINITE_MATH_ONLY__
#define TFDSL_NON_FINITE inline constinit
#else
#define TFDSL_NON_FINITE inline constexpr
#endif

// clang-format off
template <BinaryFloat T> TFDSL_NON_FINITE T quiet_nan = std::bit_cast<T>(infinity_bits<T> | infinity_bits<T> >> 1U);

/// The identities of a minimum and a maximum: for floats, the infinities.
template <class T> inline constexpr T highest = std::numeric_limits<T>::max();
template <class T> inline constexpr T lowest = std::numeric_limits<T>::lowest();
template <BinaryFloat T> TFDSL_NON_FINITE T highest<T> = std::bit_cast<T>(infinity_bits<T>);
template <BinaryFloat T> TFDSL_NON_FINITE T lowest<T> = -std::bit_cast<T>(infinity_bits<T>);
// clang-format on

#undef TFDSL_NON_FINITE

}  // namespace tfdsl::detail
