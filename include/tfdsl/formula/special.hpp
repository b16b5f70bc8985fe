#pragma once

// The error function, the gamma function and their relatives.

#include <cmath>
#include <numbers>

#include "tfdsl/formula/powers.hpp"
#include "tfdsl/formula/primitives.hpp"
#include "tfdsl/platform/numbers.hpp"

namespace tfdsl::detail::formula {

struct Erf {
  static auto scalar(auto x) { return std::erf(x); }
  static auto tangent(auto /*y*/, auto x, auto dx) {
    return dx * (number(2 * std::numbers::inv_sqrtpi) * call<Exp>(-(x * x)));
  }
};

struct Erfc {
  static auto scalar(auto x) { return std::erfc(x); }
  static auto tangent(auto y, auto x, auto dx) { return -Erf::tangent(y, x, dx); }
};

/// The derivative of order `n + 1` of `log |gamma(x)|`; NaN at the poles.
struct Polygamma {
  template <class T>
  static T scalar(T n, T x) {
    if (holds_nan(x)) return x;
    if (x > 0) return static_cast<T>(right_of_zero(n, x));
    const double fraction = x - std::floor(static_cast<double>(x));
    if (holds_infinity(x) || fraction == 0) return quiet_nan<T>;
    // By the reflection formula, whose periodic term is read off between 0 and 1.
    const double mirrored = right_of_zero(n, 1.0 - x) - right_of_zero(n, 1 - fraction);
    return static_cast<T>(right_of_zero(n, fraction) + std::pow(-1.0, n) * mirrored);
  }
  static auto tangent(auto /*y*/, auto n, auto x, auto /*dn*/, auto dx) {
    return dx * call<Polygamma>(n + one, x);
  }

 private:
  /// Hurwitz's zeta function at `n + 1`, by Euler and Maclaurin's summation.
  static double right_of_zero(double n, double x) {
    constexpr double bernoulli[] = {1.0 / 6,   -1.0 / 30, 1.0 / 42,
                                    -1.0 / 30, 5.0 / 66,  -691.0 / 2730};
    double zeta = 0;
    while (x < 16 + n) zeta += std::pow(x++, -n - 1);
    double term = std::pow(x, -n - 1);
    zeta += (n == 0 ? -std::log(x) : std::pow(x, -n) / n) + term / 2;
    term *= (n + 1) / (2 * x);
    for (double k = 2; const double b : bernoulli) {
      zeta += b * term;
      term *= (n + k) * (n + k + 1) / ((k + 1) * (k + 2) * x * x);
      k += 2;
    }
    return -std::pow(-1.0, n) * std::tgamma(n + 1) * zeta;
  }
};

struct Digamma {
  static auto define(auto x) { return call<Polygamma>(zero, x); }
};

struct LogGamma {
  template <class T>
  static T scalar(T x) {
    return static_cast<T>(log_gamma(x));
  }
  static auto tangent(auto /*y*/, auto x, auto dx) { return dx * call<Digamma>(x); }
};

}  // namespace tfdsl::detail::formula
