#pragma once

#include <bit>
#include <limits>

#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/compare.hpp"
#include "tfdsl/ops/extra_math.hpp"
#include "tfdsl/ops/math.hpp"
#include "tfdsl/ops/rounding.hpp"
#include "tfdsl/ops/to_device.hpp"

namespace tfdsl::imported {

/// Positive infinity, for a constant of an imported model that no C++ literal can express.
template <OneOf<float, double> T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();

/// A quiet NaN, for a constant of an imported model that no C++ literal can express.
template <OneOf<float, double> T>
inline constexpr T nan = std::numeric_limits<T>::quiet_NaN();

/// What is left of `a / b` when that is truncated, as from `std::fmod`. It has the sign of `a`.
template <Operand A, Operand B>
  requires OneOf<DtypeOf<A, B>, RealTypes>
auto remainder(const A& a, const B& b) {
  if constexpr (OneOf<DtypeOf<A, B>, UnsignedIntegerTypes>) {
    return floor_mod(a, b);
  } else if constexpr (OneOf<DtypeOf<A, B>, FloatTypes>) {
    const auto size = [](const auto& x) {
      if constexpr (TypedTensor<std::remove_cvref_t<decltype(x)>>) {
        return abs(x);
      } else {
        return x < 0 ? -x : x;
      }
    };
    return copysign(floor_mod(size(a), size(b)), a);
  } else {
    const auto rest = floor_mod(a, b);
    return where(rest != 0 && (rest < 0) != (a < 0), rest - b, rest);
  }
}

/// `a / b` of integers, truncated toward 0. A division by 0 throws.
template <Operand A, Operand B>
  requires OneOf<DtypeOf<A, B>, IntegerTypes>
auto quotient(const A& a, const B& b) {
  return floor_div(a - imported::remainder(a, b), b);
}

inline Index quotient(Index a, Index b) {
  if (b == 0) detail::fail<ValueError>("quotient: {} is divided by 0", a);
  return a / b;
}

/// The same bits as another dtype of their size. It has no gradient.
template <OneOf<RealTypes> To, OneOf<RealTypes, bool> From, class S, class Device>
  requires(sizeof(To) == sizeof(From))
auto bit_cast(const Tensor<From, S, Device>& x) {
  const auto from = detail::Value<From, Cpu>::from(detail::Access::value(x));
  const auto bits = detail::Value<To, Cpu>::make("bit_cast", from.extents);
  detail::issue(
      [](const From* first, Index count, To* result) {
        std::transform(first, first + count, result,
                       [](From own) { return std::bit_cast<To>(own); });
      },
      from.data(), x.size(), bits.writable());
  return to<Device>(detail::Access::tensor<S>(bits));
}

}  // namespace tfdsl::imported
