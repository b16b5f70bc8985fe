#pragma once

// `pow` on packets, as `exp(y log x)` in twice the precision, so that a power that the dtype can
// hold is exact. Without a fused multiply-add that is slower than the C library, which then serves.

#include <array>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>

#include "tfdsl/backend/cpu/simd/packet_math.hpp"

#if defined(__FMA__) || (defined(__aarch64__) && defined(__ARM_FEATURE_FMA))

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

/// The number `high + low`, where `high` alone would be its rounding.
template <class T>
struct TwoWords {
  Packet<T> high;
  Packet<T> low;

  static TwoWords product(Packet<T> a, Packet<T> b) {
    const Packet<T> high{pinned((a * b).lanes)};
    return {high, multiply_add(a, b, compute(formula::Negate{}, high))};
  }

  /// `large` is 0, or at least as large as `little`.
  static TwoWords sum(Packet<T> large, Packet<T> little) {
    const Packet<T> high{pinned((large + little).lanes)};
    return {high, little - Packet<T>{pinned((high - large).lanes)}};
  }
};

/// What rounding drops from `std::numbers::ln2`.
inline constexpr double rest_of_ln2 = 0x1.abc9e3b39803fp-56;

/// `e` and `m` of a normal, positive `x = 2^e m`, with `m` within a factor of `sqrt(2)` of 1.
template <std::same_as<double> T>
std::array<Packet<T>, 2> exponent_and_mantissa(Packet<T> x) {
  using Native = typename Packet<T>::Native;
  using Bits [[gnu::vector_size(sizeof(Native))]] = std::uint64_t;
  constexpr std::uint64_t one = 0x3FF0'0000'0000'0000;
  constexpr std::uint64_t root_of_half = 0x3FE6'A09E'667F'3BCD;
  constexpr std::uint64_t two_to_52 = 0x4330'0000'0000'0000;
  const Bits bits{reinterpret_cast<Bits>(x.lanes)};
  const Bits biased = (bits + (one - root_of_half)) >> 52U;
  return {Packet<T>{reinterpret_cast<Native>(biased | two_to_52)} - splat(0x1p52 + 1023),
          Packet<T>{reinterpret_cast<Native>(bits - (biased << 52U) + one)}};
}

/// `exp(t)` as `2^n f(n, t - n ln 2)`, for the nearest whole `n`. It is 0 near and past the ends of
/// the range.
template <std::same_as<double> T>
Packet<T> exponential_by(Packet<T> t, auto f) {
  using Native = typename Packet<T>::Native;
  using Bits [[gnu::vector_size(sizeof(Native))]] = std::uint64_t;
  // As in `exp`: adding `shifter` rounds `n` into the lowest bits.
  const Packet<T> shifter = splat(0x1.8p52);
  const Packet<T> shifted{pinned(multiply_add(t, splat(std::numbers::log2e), shifter).lanes)};
  const Packet<T> n = shifted - shifter;
  const Packet<T> near_one = f(n, multiply_add(n, splat(-std::numbers::ln2), t));
  const Packet<T> y{reinterpret_cast<Native>(reinterpret_cast<Bits>(near_one.lanes) +
                                             (reinterpret_cast<Bits>(shifted.lanes) << 52U))};
  return choose(compute(formula::Abs{}, t) < splat(T{700}), y, splat(T{}));
}

/// `e ln 2 + 2 atanh(s)`, where `s = (m - 1) / (m + 1)`.
template <class T>
TwoWords<T> long_logarithm(Packet<T> x) {
  using Two = TwoWords<T>;
  const auto [e, m] = exponent_and_mantissa(x);
  const Packet<T> above{pinned((m - splat(T{1})).lanes)};
  const Two below = Two::sum(splat(T{2}), above);
  const Packet<T> s = above / below.high;
  const Packet<T> minus_s = compute(formula::Negate{}, s);
  const Packet<T> rest_of_s =
      multiply_add(minus_s, below.low, multiply_add(minus_s, below.high, above)) / below.high;

  constexpr std::array from_fifth{2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11, 2.0 / 13, 2.0 / 15,
                                  2.0 / 17, 2.0 / 19, 2.0 / 21, 2.0 / 23, 2.0 / 25};
  const Two square = Two::product(s, s);
  const Packet<T> z = square.high;
  const Two cube = Two::product(z, s);
  const Two third = Two::product(cube.high, splat(2.0 / 3));
  const Packet<T> little =
      third.low + multiply_add(square.low, s, cube.low) * splat(2.0 / 3) +
      rest_of_s * polynomial(z, std::array{2.0, 2.0, 2.0}) + e * splat(rest_of_ln2) +
      cube.high * multiply_add(z, polynomial(z, from_fifth), splat(0x1.5555555555555p-55));

  const Two whole = Two::product(e, splat(std::numbers::ln2));
  const Two fraction = Two::sum(s + s, third.high);
  const Two both = Two::sum(whole.high, fraction.high);
  return Two::sum(both.high, both.low + fraction.low + whole.low + little);
}

/// For a normal, positive base.
template <std::same_as<double> T>
Packet<T> positive_power(Packet<T> base, Packet<T> exponent) {
  const TwoWords<T> logarithm = long_logarithm(base);
  const auto t = TwoWords<T>::product(exponent, logarithm.high);
  return exponential_by(t.high, [&](Packet<T> n, Packet<T> r) {
    const Packet<T> rest = multiply_add(exponent, logarithm.low, t.low) - n * splat(rest_of_ln2);
    const auto linear = TwoWords<T>::sum(splat(T{1}), r);
    const Packet<T> curve = r * r * polynomial(r, over_factorials<13>(2, 1, 1));
    return linear.high +
           Packet<T>{pinned((multiply_add(rest, linear.high + curve, linear.low) + curve).lanes)};
  });
}

/// The same with the short series that the precision of a `float` needs.
template <std::same_as<double> T>
Packet<T> rough_power(Packet<T> base, Packet<T> exponent) {
  constexpr std::array over_s{2.0, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13};
  const auto [e, m] = exponent_and_mantissa(base);
  const Packet<T> s = (m - splat(T{1})) / (m + splat(T{1}));
  const Packet<T> logarithm =
      multiply_add(s, polynomial(s * s, over_s), e * splat(std::numbers::ln2));
  return exponential_by(exponent * logarithm, [](Packet<T> /*n*/, Packet<T> r) {
    return polynomial(r, over_factorials<9>(0, 1, 1));
  });
}

template <std::same_as<float> T>
Packet<T> positive_power(Packet<T> base, Packet<T> exponent) {
  constexpr int count = lane_count<T>;
  using Wide [[gnu::vector_size(count * sizeof(double))]] = std::common_type_t<T, double>;
  Wide bases = __builtin_convertvector(base.lanes, Wide);
  const Wide exponents = __builtin_convertvector(exponent.lanes, Wide);
#pragma GCC unroll 2
  for (int half = 0; half < count; half += count / 2) {
    double* const x = reinterpret_cast<double*>(&bases) + half;
    const auto y = load(reinterpret_cast<const double*>(&exponents) + half);
    store(x, rough_power(load(x), y));
  }
  return {__builtin_convertvector(bases, typename Packet<T>::Native)};
}

template <class T>
[[gnu::noinline, gnu::flatten]] Packet<T> compute(formula::Pow /*function*/, Packet<T> base,
                                                  Packet<T> exponent) {
  const auto is_normal = [](Packet<T> x) {
    return compute(formula::And{}, splat(std::numeric_limits<T>::min()) <= x,
                   x <= splat(std::numeric_limits<T>::max()));
  };
  const auto is_whole = [](Packet<T> x) { return compute(formula::Floor{}, x) == x; };
  const Packet<T> size = compute(formula::Abs{}, base);
  const Packet<T> power = positive_power(size, exponent);
  const Mask<T> ordinary =
      compute(formula::And{}, compute(formula::And{}, is_normal(size), is_normal(power)),
              compute(formula::Or{}, size == base, is_whole(exponent)));
  const Packet<T> y = choose(is_whole(exponent * splat(T{0.5})), power, with_sign_of(power, base));
  return patched<formula::Pow>(ordinary, y, base, exponent);
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET

#endif
