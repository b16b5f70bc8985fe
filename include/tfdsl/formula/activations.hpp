#pragma once

// Where a slope is stated in the result `y`, the tape need not keep the input.

#include <numbers>

#include "tfdsl/formula/functions.hpp"
#include "tfdsl/formula/powers.hpp"
#include "tfdsl/formula/special.hpp"
#include "tfdsl/formula/trigonometry.hpp"

namespace tfdsl::detail::formula {

struct Relu {
  static auto define(auto x) { return select(x <= zero, zero, x); }
  static auto tangent(auto y, auto /*x*/, auto dx) { return select(zero < y, dx, zero); }
};

struct Relu6 {
  static constexpr Whole<6> six{};
  static auto define(auto x) { return select(six < x, six, call<Relu>(x)); }
  static auto tangent(auto y, auto /*x*/, auto dx) { return select(zero < y && y < six, dx, zero); }
};

struct LeakyRelu {
  static auto define(auto x, auto slope) {
    return select(zero < x, x, unless_zero(slope, slope * x));
  }
};

struct Elu {
  static auto define(auto x) { return select(x < zero, call<Expm1>(x), x); }
  static auto tangent(auto y, auto /*x*/, auto dx) { return select(y < zero, dx * (y + one), dx); }
};

/// The constants are those of Klambauer, Unterthiner, Mayr and Hochreiter (2017).
struct Selu {
  static constexpr Number<double> scale{1.0507009873554805};
  static constexpr Number<double> depth{1.7580993408473768};
  static auto define(auto x) { return select(x < zero, depth * call<Expm1>(x), scale * x); }
  static auto tangent(auto y, auto /*x*/, auto dx) {
    return dx * select(y < zero, y + depth, scale);
  }
};

/// The derived slope would be inf / inf far to the left.
struct Sigmoid {
  static auto define(auto x) { return one / (one + call<Exp>(-x)); }
  static auto tangent(auto y, auto /*x*/, auto dx) { return dx * (y * (one - y)); }
};

// [op-formula]
struct Softplus {
  static auto define(auto x) { return call<Relu>(x) + call<Log1p>(call<Exp>(-call<Abs>(x))); }
  static auto tangent(auto /*y*/, auto x, auto dx) { return dx * call<Sigmoid>(x); }
};
// [/op-formula]

/// The slope of `x * sigmoid(u)`, from `gate = sigmoid(u)` and `pull = x * du/dx`.
struct GatedSlope {
  static auto define(auto gate, auto pull) {
    return select(equal(gate, zero) || equal(gate, one), gate, gate + gate * (one - gate) * pull);
  }
};

struct Silu {
  static auto define(auto x) { return x * call<Sigmoid>(x); }
  static auto tangent(auto /*y*/, auto x, auto dx) {
    return dx * call<GatedSlope>(call<Sigmoid>(x), x);
  }
};

struct Gelu {
  static auto normal_cdf(auto x) {
    return number(0.5) * (one + call<Erf>(number(std::numbers::sqrt2 / 2) * x));
  }
  static auto define(auto x) { return x * normal_cdf(x); }
  static auto tangent(auto /*y*/, auto x, auto dx) {
    const auto peak = number(std::numbers::inv_sqrtpi / std::numbers::sqrt2);
    return dx * (normal_cdf(x) + call<Gated>(x * peak, call<Exp>(number(-0.5) * x * x)));
  }
};

/// Hendrycks and Gimpel's approximation, with `(1 + tanh(u)) / 2` written as `sigmoid(2 u)`.
struct GeluTanh {
  static constexpr double linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  static constexpr double cubic = 0.044715 * linear;
  static auto gate(auto x) { return call<Sigmoid>(x * (number(linear) + number(cubic) * x * x)); }
  static auto define(auto x) { return x * gate(x); }
  static auto tangent(auto /*y*/, auto x, auto dx) {
    return dx * call<GatedSlope>(gate(x), x * (number(linear) + number(3 * cubic) * x * x));
  }
};

struct HardSigmoid {
  static auto define(auto x) { return call<Relu6>(x + Whole<3>{}) / Relu6::six; }
};

struct HardSwish {
  static auto define(auto x) { return call<Gated>(x, call<HardSigmoid>(x)); }
};

struct Mish {
  static auto define(auto x) { return call<Gated>(x, call<Tanh>(call<Softplus>(x))); }
};

struct SigmoidCrossEntropy {
  static auto define(auto logit, auto label) {
    const auto wrong_share = select(zero < logit, one - label, label);
    return call<Gated>(call<Abs>(logit), wrong_share) + call<Softplus>(-call<Abs>(logit));
  }
  static auto tangent(auto /*y*/, auto logit, auto label, auto dlogit, auto dlabel) {
    return dlogit * (call<Sigmoid>(logit) - label) - dlabel * logit;
  }
};

}  // namespace tfdsl::detail::formula
