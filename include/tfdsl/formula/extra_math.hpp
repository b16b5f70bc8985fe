#pragma once

// The rarer functions of real numbers, as formulas of the common ones.

#include <numbers>

#include "tfdsl/formula/functions.hpp"
#include "tfdsl/formula/powers.hpp"
#include "tfdsl/formula/rounding.hpp"
#include "tfdsl/formula/special.hpp"

namespace tfdsl::detail::formula {

/// The logarithm `y` of `x`, made whole where `x` is a whole power of the base.
struct WholeIfPower {
  static auto define(auto y, auto x, auto base) {
    return select(equal(call<Pow>(base, call<Round>(y)), x), call<Round>(y), y);
  }
};

template <int Base>
  requires(Base == 2 || Base == 10)
struct LogInBase {
  static constexpr Number<double> scale{Base == 2 ? std::numbers::log2e : std::numbers::log10e};
  static auto define(auto x) { return call<WholeIfPower>(call<Log>(x) * scale, x, Whole<Base>{}); }
  static auto tangent(auto /*y*/, auto x, auto dx) { return dx * scale / x; }
};

/// Whether it is negative, or -0.
struct SignBit : Condition {
  static auto define(auto x) { return x < zero || one / x < zero; }
};

struct CopySign {
  static auto define(auto size, auto sign) {
    return select(call<SignBit>(sign), -call<Abs>(size), call<Abs>(size));
  }
};

struct Truncate : Flat {
  static auto define(auto x) { return select(zero < x, call<Floor>(x), call<Ceil>(x)); }
};

/// What to divide numbers by before they are squared, if the largest is of this size.
struct SafeScale : Flat {
  static auto define(auto size) {
    const auto is_extreme = size < number(1e-15) || number(1e15) < size;
    return select(is_extreme && zero < size && call<IsFinite>(size), size, one);
  }
};

struct ScaledHypot {
  static auto define(auto a, auto b, auto scale) {
    return scale * call<Sqrt>(call<Square>(a / scale) + call<Square>(b / scale));
  }
};

/// Infinity wins over NaN. Both slopes are 0 at the origin.
struct Hypot {
  static auto define(auto a, auto b) {
    const auto scale = call<SafeScale>(call<Maximum>(call<Abs>(a), call<Abs>(b)));
    return select(call<IsInfinite>(a), call<Abs>(a),
                  select(call<IsInfinite>(b), call<Abs>(b), call<ScaledHypot>(a, b, scale)));
  }
  static auto tangent(auto y, auto a, auto b, auto da, auto db) {
    return select(equal(y, zero), zero, da * (a / y) + db * (b / y));
  }
};

/// `exp(a) / (exp(a) + exp(b))`, and 0 if `a` is -inf.
struct ShareOfSum {
  static auto define(auto a, auto b) {
    const auto gap = select(equal(a, b), zero, b - a);
    return select(a < zero && call<IsInfinite>(a), zero, one / (one + call<Exp>(gap)));
  }
  static auto tangent(auto y, auto /*a*/, auto /*b*/, auto da, auto db) {
    return (da - db) * (y * (one - y));
  }
};

struct LogAddExp {
  static auto define(auto a, auto b) {
    const auto gap = select(equal(a, b), zero, call<Abs>(a - b));
    return call<Maximum>(a, b) + call<Log1p>(call<Exp>(-gap));
  }
  static auto tangent(auto /*y*/, auto a, auto b, auto da, auto db) {
    return da * call<ShareOfSum>(a, b) + db * call<ShareOfSum>(b, a);
  }
};

/// Three of Halley's steps, from Winitzki's estimate (2008), or near 0 from the series.
struct InverseErf {
  static constexpr Number<double> slope_at_zero{0.5 / std::numbers::inv_sqrtpi};
  static constexpr double fit = 0.147;

  /// From `w = -log(1 - x^2)`.
  struct Estimate {
    static auto define(auto w) {
      const auto b = number(2 / (std::numbers::pi * fit)) - number(0.5) * w;
      return call<Sqrt>(call<Sqrt>(b * b + w / number(fit)) - b);
    }
  };
  struct Correction {
    static auto define(auto y, auto newton) { return y - newton / (one + y * newton); }
  };
  struct Step {
    static auto define(auto y, auto x) {
      const auto miss = select(x < number(0.5), call<Erf>(y) - x, one - x - call<Erfc>(y));
      return call<Correction>(y, miss * slope_at_zero * call<Exp>(y * y));
    }
  };
  struct OfPositive {
    static auto define(auto x) {
      const auto first =
          select(x < number(0.5), slope_at_zero * x * (one + number(std::numbers::pi / 12) * x * x),
                 call<Estimate>(-call<Log>((one - x) * (one + x))));
      return select(equal(x, one), one / (x - one),
                    call<Step>(call<Step>(call<Step>(first, x), x), x));
    }
  };

  static auto define(auto x) { return call<Sign>(x) * call<OfPositive>(call<Abs>(x)); }
  static auto tangent(auto y, auto /*x*/, auto dx) {
    return dx * (slope_at_zero * call<Exp>(y * y));
  }
};

}  // namespace tfdsl::detail::formula
