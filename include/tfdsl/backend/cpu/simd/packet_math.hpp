#pragma once

// Packet forms of the exponential and error functions that Eigen 3.4 lacks, and what such forms
// share. A polynomial has its constant term first, and is a minimax or Chebyshev fit.

#include <array>
#include <concepts>
#include <cstddef>
#include <type_traits>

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
Packet<T> polynomial(Packet<T> x, const std::array<T, Count>& terms) {
  // A long one is two chains, of its even and its odd terms, which do not wait for each other.
  constexpr std::size_t chains = Count > 12 ? 2 : 1;
  const Packet<T> power = chains == 2 ? x * x : x;
  Packet<T> sums[chains]{};
#pragma GCC unroll 32
  for (std::size_t done = 0; done < Count; ++done) {
    const Packet<T> term = splat(terms[Count - 1 - done]);
    Packet<T>& sum = sums[(Count - 1 - done) % chains];
    sum = done < chains ? term : multiply_add(sum, power, term);
  }
  return chains == 2 ? multiply_add(sums[chains - 1], x, sums[0]) : sums[0];
}

/// The terms `sign^k / (first + step k)!` of a Taylor series.
template <std::size_t Count>
consteval std::array<double, Count> over_factorials(int first, int step, double sign) {
  std::array<double, Count> terms{};
  double factorial = 1;
  for (int factor = 1; double& term : terms) {
    while (factor < first) factorial *= ++factor;
    term = 1 / factorial;
    factorial *= sign;
    first += step;
  }
  return terms;
}

template <class T, class ForFloat, class ForDouble>
consteval auto terms_for(const ForFloat& for_float, const ForDouble& for_double) {
  if constexpr (std::is_same_v<T, float>) {
    return for_float;
  } else {
    return for_double;
  }
}

/// `result` in the lanes that are `ordinary`, and the C library's `Primitive` in the others.
template <class Primitive, class T, class... Operands>
Packet<T> patched(Mask<T> ordinary, Packet<T> result, Operands... x) {
  const Packet<T> rare = choose(ordinary, splat(T{}), splat(T{1}));
  if (largest_lane(rare) == 0) return result;
  T lanes[lane_count<T>];
  store(lanes, result);
  for (int lane = 0; lane < lane_count<T>; ++lane) {
    if (lane_of(rare, lane) != 0) lanes[lane] = Primitive::scalar(lane_of(x, lane)...);
  }
  return load(lanes);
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
  const Packet<T> nearby = choose(u == unit, x, (u - unit) * (x / compute(formula::Log{}, u)));
  return choose(compute(formula::Abs{}, x) < unit, nearby, u - unit);
}

template <class T>
Packet<T> compute(formula::Log1p /*function*/, Packet<T> x) {
  const Packet<T> unit = splat(T{1});
  const Packet<T> u{pinned((unit + x).lanes)};
  const Packet<T> logarithm = compute(formula::Log{}, u);
  return choose(u == unit, x, choose(u == x, logarithm, logarithm * (x / (u - unit))));
}

template <std::same_as<double> T>
Packet<T> compute(formula::Tanh /*function*/, Packet<T> x) {
  // clang-format off
  constexpr std::array over_x{
      1.0, -0.3333333333333328, 0.13333333333325045, -0.05396825396311858, 0.021869488371442865,
      -0.008863232404667668, 0.0035920903102564794, -0.0014555330088204246, 0.0005884078649141198,
      -0.00023329605704104197, 8.320274178943323e-05, -1.9428993183663042e-05};
  // clang-format on
  const Packet<T> unit = splat(T{1});
  const Packet<T> size = compute(formula::Abs{}, x);
  const Packet<T> distant = unit - splat(T{2}) / (compute(formula::Exp{}, size + size) + unit);
  return choose(splat(0.55) < size, with_sign_of(distant, x), x * polynomial(x * x, over_x));
}

/// `erfc(size) / exp(-size^2)`.
template <class T>
Packet<T> scaled_complement(Packet<T> size) {
  // clang-format off
  constexpr auto scaled = terms_for<T>(
      std::array{0.51079136F, 0.6871609F, 0.5589431F, 0.14574385F, -0.17202601F, -0.10296629F,
                 0.09742562F, 0.046463568F, -0.06798133F, 0.012290503F},
      std::array{0.5107913526210115, 0.6871606844138107, 0.5589441851121102, 0.14576892602746458,
                 -0.17208529511603682, -0.10366696107536648, 0.09889958590717411,
                 0.053586947348802545, -0.08487340923170664, -0.008799059505328761,
                 0.07396903268908732, -0.03496922203482441, -0.04443375602484066,
                 0.06604423103587702, -0.00922852833377858, -0.059846399137150876,
                 0.06575952726063981, 0.0009500171376727863, -0.07659734631855797,
                 0.0799658201159692, 0.009213155913028601, -0.10216887660230456,
                 0.08004660226737213, 0.029082502714708046, -0.07488366140362163,
                 0.03179015701182507});
  // clang-format on
  const Packet<T> t = splat(T{2}) / (splat(T{2}) + size);
  return t * polynomial(t - splat(T{0.5}), scaled);
}

template <class T>
Packet<T> compute(formula::Erfc /*function*/, Packet<T> x) {
  const Packet<T> vanishing = splat(terms_for<T>(10.0F, 27.5));
  Packet<T> size = compute(formula::Abs{}, x);
  size = choose(vanishing < size, vanishing, size);
  // The square of `coarse` is exact. That of `size` would lose two digits in the exponential.
  const Packet<T> coarse = compute(formula::Floor{}, size * splat(T{64})) * splat(T{1} / 64);
  const Packet<T> bell = compute(formula::Exp{}, (splat(T{}) - coarse) * coarse) *
                         compute(formula::Exp{}, (coarse - size) * (coarse + size));
  const Packet<T> tail = bell * scaled_complement(size);
  return choose(x < splat(T{}), splat(T{2}) - tail, tail);
}

template <class T>
Packet<T> compute(formula::Erf /*function*/, Packet<T> x) {
  // clang-format off
  constexpr auto over_x = terms_for<T>(
      std::array{1.1283791F, -0.37612626F, 0.112835854F, -0.026853811F, 0.0051883254F,
                 -0.00080101716F, 7.853776e-05F},
      std::array{1.1283791670955126, -0.3761263890318375, 0.11283791670954879,
                 -0.026866170645076792, 0.0052239776248180145, -0.000854832698083379,
                 0.0001205533111164271, -1.4925595266831182e-05, 1.6461000484121368e-06,
                 -1.6350312701054695e-07, 1.4659775274047436e-08, -1.1372848856791674e-09,
                 5.957176147748911e-11});
  // clang-format on
  const Packet<T> unit = splat(T{1});
  const Packet<T> size = compute(formula::Abs{}, x);
  const auto complement = [&] {
    if constexpr (std::is_same_v<T, float>) {
      constexpr std::array logarithm{-0.0012022246F, -1.123624F,    -0.6438241F,   -0.09826593F,
                                     0.019579504F,   -0.002401987F, 0.00013317647F};
      const Packet<T> capped = choose(size < splat(T{4}), size, splat(T{4}));
      return compute(formula::Exp{}, polynomial(capped, logarithm));
    } else {
      if (largest_lane(choose(unit < size, unit, splat(T{}))) == 0) return unit;
      return compute(formula::Exp{}, (splat(T{}) - size) * size) * scaled_complement(size);
    }
  };
  return choose(unit < size, with_sign_of(unit - complement(), x), x * polynomial(x * x, over_x));
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET
