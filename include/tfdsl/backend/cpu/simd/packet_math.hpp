#pragma once

// Packet forms of the primitives that Eigen 3.4 lacks. The polynomials are minimax fits for
// `float`, with the constant term first.

#include <concepts>
#include <cstddef>
#include <limits>
#include <numbers>

#include "tfdsl/backend/cpu/simd/packet_ops.hpp"
#include "tfdsl/formula/rounding.hpp"
#include "tfdsl/formula/special.hpp"
#include "tfdsl/formula/trigonometry.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

template <class T>
Packet<T> choose(Mask<T> test, Packet<T> a, Packet<T> b) {
  return compute(formula::Where{}, test, a, b);
}

template <class T, std::size_t Count>
Packet<T> polynomial(Packet<T> x, const T (&terms)[Count]) {
  Packet<T> sum = splat(terms[Count - 1]);
#pragma GCC unroll 16
  for (std::size_t i = 2; i <= Count; ++i) sum = multiply_add(sum, x, splat(terms[Count - i]));
  return sum;
}

template <class T>
Packet<T> compute(formula::FloorDivide /*function*/, Packet<T> a, Packet<T> b) {
  return compute(formula::Floor{}, a / b);
}

/// Kahan's: the rounding error of `u` cancels between `u - 1` and `log(u)`.
template <class T>
Packet<T> compute(formula::Expm1 /*function*/, Packet<T> x) {
  const Packet<T> unit = splat(T{1});
  const Packet<T> u = compute(formula::Exp{}, x);
  const Packet<T> near = choose(u == unit, x, (u - unit) * (x / compute(formula::Log{}, u)));
  return choose(compute(formula::Abs{}, x) < unit, near, u - unit);
}

template <class T>
Packet<T> compute(formula::Log1p /*function*/, Packet<T> x) {
  const Packet<T> unit = splat(T{1});
  const Packet<T> u{pinned((unit + x).lanes)};
  const Packet<T> logarithm = compute(formula::Log{}, u);
  return choose(u == unit, x, choose(u == x, logarithm, logarithm * (x / (u - unit))));
}

template <std::same_as<float> T>
Packet<T> compute(formula::Erf /*function*/, Packet<T> x) {
  constexpr T over_x[] = {1.1283791F,    -0.37612626F,    0.112835854F, -0.026853811F,
                          0.0051883254F, -0.00080101716F, 7.853776e-05F};
  constexpr T log_erfc[] = {-0.0012022246F, -1.123624F,    -0.6438241F,   -0.09826593F,
                            0.019579504F,   -0.002401987F, 0.00013317647F};
  const Packet<T> unit = splat(T{1});
  const Packet<T> size = compute(formula::Abs{}, x);
  const Packet<T> capped = choose(size < splat(T{4}), size, splat(T{4}));
  const Packet<T> far = unit - compute(formula::Exp{}, polynomial(capped, log_erfc));
  return choose(unit < size, with_sign_of(far, x), x * polynomial(x * x, over_x));
}

template <std::same_as<float> T>
Packet<T> compute(formula::Erfc /*function*/, Packet<T> x) {
  constexpr T scaled[] = {0.51079136F,  0.6871609F,  0.5589431F,   0.14574385F,  -0.17202601F,
                          -0.10296629F, 0.09742562F, 0.046463568F, -0.06798133F, 0.012290503F};
  const Packet<T> two = splat(T{2});
  Packet<T> size = compute(formula::Abs{}, x);
  size = choose(splat(T{10}) < size, splat(T{10}), size);
  // The square of `coarse` is exact. That of `size` would lose two digits in the exponential.
  const Packet<T> coarse = compute(formula::Floor{}, size * splat(T{64})) * splat(T{1} / 64);
  const Packet<T> bell = compute(formula::Exp{}, (splat(T{}) - coarse) * coarse) *
                         compute(formula::Exp{}, (coarse - size) * (coarse + size));
  const Packet<T> t = two / (two + size);
  const Packet<T> tail = bell * t * polynomial(t - splat(T{0.5}), scaled);
  return choose(x < splat(T{}), two - tail, tail);
}

template <std::same_as<float> T>
Packet<T> compute(formula::Tan /*function*/, Packet<T> x) {
  return compute(formula::Sin{}, x) / compute(formula::Cos{}, x);
}

/// Folds the plane into the first octant, where the slope is in [0, 1].
template <std::same_as<float> T>
Packet<T> compute(formula::Atan2 /*function*/, Packet<T> y, Packet<T> x) {
  constexpr T over_slope[] = {1.0F,          -0.33333072F, 0.19992618F,  -0.14203638F, 0.10640901F,
                              -0.075042166F, 0.04269049F,  -0.01606793F, 0.002849698F};
  constexpr T pi = std::numbers::pi_v<T>;
  const Packet<T> nil = splat(T{});
  const Packet<T> unit = splat(T{1});
  const Packet<T> rise = compute(formula::Abs{}, y);
  const Packet<T> run = compute(formula::Abs{}, x);
  const Mask<T> steep = run < rise;
  const Packet<T> slope = choose(rise == run, choose(run == nil, nil, unit),
                                 choose(steep, run, rise) / choose(steep, rise, run));
  Packet<T> angle = slope * polynomial(slope * slope, over_slope);
  angle = choose(steep, splat(pi / 2) - angle, angle);
  return with_sign_of(choose(with_sign_of(unit, x) < nil, splat(pi) - angle, angle), y);
}

template <std::same_as<float> T>
Packet<T> compute(formula::Atan /*function*/, Packet<T> x) {
  return compute(formula::Atan2{}, x, splat(T{1}));
}

template <class T>
Packet<T> other_leg(Packet<T> x) {
  return compute(formula::Sqrt{}, (splat(T{1}) - x) * (splat(T{1}) + x));
}

template <std::same_as<float> T>
Packet<T> compute(formula::Asin /*function*/, Packet<T> x) {
  return compute(formula::Atan2{}, x, other_leg(x));
}

template <std::same_as<float> T>
Packet<T> compute(formula::Acos /*function*/, Packet<T> x) {
  return compute(formula::Atan2{}, other_leg(x), x);
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET
