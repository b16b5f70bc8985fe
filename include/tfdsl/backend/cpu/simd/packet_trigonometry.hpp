#pragma once

// Packet forms of the circular functions that Eigen 3.4 lacks.

#include <array>
#include <concepts>
#include <numbers>
#include <type_traits>

#include "tfdsl/backend/cpu/simd/packet_math.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

/// Below it, a count of quarter turns has 20 bits, and its product with 33 bits of pi is exact.
inline constexpr double largest_ordinary_angle = 1e6;

/// `sin(angle + quarters * pi / 2)`, for an angle from 0 up to that.
template <class T>
[[gnu::noinline, gnu::flatten]] Packet<T> turned_sine(Packet<T> angle, T quarters) {
  const Packet<T> n = compute(formula::Round{}, angle * splat(2 * std::numbers::inv_pi));
  Packet<T> r = angle;
  for (const T part : {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2e037073p-69}) {
    r = {pinned(multiply_add(n, splat(-part), r).lanes)};
  }
  const Packet<T> z = r * r;
  const Packet<T> sine = r - r * z * polynomial(z, over_factorials<8>(3, 2, -1));
  const Packet<T> cosine = polynomial(z, over_factorials<9>(0, 2, -1));
  const Packet<T> turns = (n + splat(quarters)) * splat(0.25);
  const Packet<T> share = turns - compute(formula::Floor{}, turns);
  const Mask<T> is_first_half = share < splat(0.5);
  const Packet<T> y = choose(share == choose(is_first_half, splat(T{}), splat(0.5)), sine, cosine);
  return choose(is_first_half, y, compute(formula::Negate{}, y));
}

template <std::same_as<double> T>
Packet<T> compute(formula::Sin /*function*/, Packet<T> x) {
  const Packet<T> size = compute(formula::Abs{}, x);
  return patched<formula::Sin>(size < splat(largest_ordinary_angle),
                               turned_sine(size, T{}) * with_sign_of(splat(T{1}), x), x);
}

template <std::same_as<double> T>
Packet<T> compute(formula::Cos /*function*/, Packet<T> x) {
  const Packet<T> size = compute(formula::Abs{}, x);
  return patched<formula::Cos>(size < splat(largest_ordinary_angle), turned_sine(size, T{1}), x);
}

template <class T>
Packet<T> compute(formula::Tan /*function*/, Packet<T> x) {
  return compute(formula::Sin{}, x) / compute(formula::Cos{}, x);
}

/// For a slope in [0, 1].
template <class T>
Packet<T> angle_of_slope(Packet<T> slope) {
  // clang-format off
  constexpr auto over_slope = terms_for<T>(
      std::array{1.0F, -0.33333072F, 0.19992618F, -0.14203638F, 0.10640901F, -0.075042166F,
                 0.04269049F, -0.01606793F, 0.002849698F},
      std::array{1.0, -0.3333333333333312, 0.1999999999994049, -0.14285714279211062,
                 0.11111110742970479, -0.09090896752726585, 0.07692044319388096,
                 -0.06662940187372907, 0.05846792699397006, -0.05034712137962531,
                 0.03795522283312192, -0.01779428052951531});
  // clang-format on
  if constexpr (std::is_same_v<T, float>) {
    return slope * polynomial(slope * slope, over_slope);
  } else {
    // Past pi / 8, it is measured from pi / 4.
    const Mask<T> is_far = splat(std::numbers::sqrt2 - 1) < slope;
    const Packet<T> t = choose(is_far, (slope - splat(T{1})) / (slope + splat(T{1})), slope);
    return multiply_add(t, polynomial(t * t, over_slope),
                        choose(is_far, splat(std::numbers::pi / 4), splat(T{})));
  }
}

/// Folds the plane into the first octant.
template <class T>
Packet<T> compute(formula::Atan2 /*function*/, Packet<T> y, Packet<T> x) {
  constexpr T pi = std::numbers::pi_v<T>;
  const Packet<T> nil = splat(T{});
  const Packet<T> unit = splat(T{1});
  const Packet<T> rise = compute(formula::Abs{}, y);
  const Packet<T> run = compute(formula::Abs{}, x);
  const Mask<T> steep = run < rise;
  Packet<T> angle = angle_of_slope(choose(rise == run, choose(run == nil, nil, unit),
                                          choose(steep, run, rise) / choose(steep, rise, run)));
  angle = choose(steep, splat(pi / 2) - angle, angle);
  return with_sign_of(choose(with_sign_of(unit, x) < nil, splat(pi) - angle, angle), y);
}

template <class T>
Packet<T> compute(formula::Atan /*function*/, Packet<T> x) {
  return compute(formula::Atan2{}, x, splat(T{1}));
}

template <class T>
Packet<T> other_leg(Packet<T> x) {
  return compute(formula::Sqrt{}, (splat(T{1}) - x) * (splat(T{1}) + x));
}

template <class T>
Packet<T> compute(formula::Asin /*function*/, Packet<T> x) {
  return compute(formula::Atan2{}, x, other_leg(x));
}

template <class T>
Packet<T> compute(formula::Acos /*function*/, Packet<T> x) {
  return compute(formula::Atan2{}, other_leg(x), x);
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET
