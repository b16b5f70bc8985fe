#pragma once

// Roots, exponentials, logarithms and powers.

#include <cmath>
#include <complex>
#include <type_traits>

#include "tfdsl/formula/primitives.hpp"
#include "tfdsl/platform/numbers.hpp"

namespace tfdsl::detail::formula {

struct Square {
  static auto define(auto x) { return x * x; }
  static auto tangent(auto /*y*/, auto x, auto dx) { return unless_zero(x, dx * (x + x)); }
};

struct Reciprocal {
  static auto define(auto x) { return one / x; }
  static auto tangent(auto y, auto /*x*/, auto dx) { return -(dx * (y * y)); }
};

struct Sqrt {
  static auto scalar(auto x) { return std::sqrt(x); }
  static auto tangent(auto y, auto /*x*/, auto dx) { return dx / (y + y); }
};

struct Rsqrt {
  static auto define(auto x) { return one / call<Sqrt>(x); }
  static auto tangent(auto y, auto /*x*/, auto dx) { return dx * (number(-0.5) * y * y * y); }
};

struct Exp {
  static auto scalar(auto x) { return std::exp(x); }
  static auto tangent(auto y, auto /*x*/, auto dx) { return dx * y; }
};

struct Expm1 {
  static auto scalar(auto x) { return std::expm1(x); }
  template <class T>
  static std::complex<T> scalar(std::complex<T> z) {
    const T half_sine = std::sin(z.imag() / 2);
    return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * half_sine * half_sine,
            std::exp(z.real()) * std::sin(z.imag())};
  }
  static auto tangent(auto /*y*/, auto x, auto dx) { return dx * call<Exp>(x); }
};

struct Log {
  static auto scalar(auto x) { return std::log(x); }
  static auto tangent(auto /*y*/, auto x, auto dx) { return dx / x; }
};

struct Log1p {
  static auto scalar(auto x) { return std::log1p(x); }
  template <class T>
  static std::complex<T> scalar(std::complex<T> z) {
    if (std::abs(z) > T{0.5}) return std::log(T{1} + z);
    return {std::log1p(2 * z.real() + std::norm(z)) / 2, std::atan2(z.imag(), 1 + z.real())};
  }
  static auto tangent(auto /*y*/, auto x, auto dx) { return dx / (one + x); }
};

/// Whether a base has a logarithm: a positive real number, or any complex number but 0.
struct HasLogarithm : Condition {
  template <class T>
  static bool scalar(T x) {
    if constexpr (is_complex<T>) {
      return x != T{};
    } else {
      return x > 0;
    }
  }
};

/// A base without a logarithm gives the exponent no gradient, as in TensorFlow. The slope of
/// `pow(x, 0)` is 0 at 0 too.
struct Pow {
  template <std::signed_integral T>
  static const char* fault(T /*base*/, T exponent) {
    return exponent < 0 ? "pow: an integer was raised to a negative power" : nullptr;
  }
  template <class T>
  static T scalar(T base, T exponent) {
    return exponent == T{} ? T{1} : scalar_power(base, exponent);
  }
  template <std::integral T>
  static T scalar(T base, T exponent) {
    T power = 1;
    for (; exponent > 0; exponent /= 2, base = Multiply::scalar(base, base)) {
      if (exponent % 2 == 1) power = Multiply::scalar(power, base);
    }
    return power;
  }
  static auto tangent(auto y, auto base, auto exponent, auto dbase, auto dexponent) {
    const auto safe_base = select(equal(base, zero) && equal(exponent, zero), one, base);
    const auto has_logarithm = call<HasLogarithm>(base);
    const auto logarithm = call<Log>(select(has_logarithm, base, one));
    const auto slope = unless_zero(exponent, exponent * call<Pow>(safe_base, exponent - one));
    const auto by_base = [&] {
      if constexpr (is_zero<decltype(dbase)>) {
        return zero;
      } else {
        return call<Gated>(dbase, slope);
      }
    };
    return by_base() + select(has_logarithm, dexponent * unless_zero(y, y * logarithm), zero);
  }
};

}  // namespace tfdsl::detail::formula
