#pragma once

#include "tfdsl/formula/powers.hpp"
#include "tfdsl/nn/losses/reduction.hpp"
#include "tfdsl/optim/settings.hpp"

namespace tfdsl {
namespace detail::formula {

struct AbsoluteError {
  static auto define(auto prediction, auto target) { return call<Abs>(prediction - target); }
};

struct Huber {
  static auto define(auto prediction, auto target, auto delta) {
    const auto error = prediction - target;
    return select(call<Abs>(error) < delta, number(0.5) * error * error,
                  delta * (call<Abs>(error) - number(0.5) * delta));
  }
};

/// At least `least`, but with the slope of `x`, so that one that is too small can still grow. It is
/// NaN below 0.
struct RaisedVariance {
  static auto define(auto x, auto least) {
    return select(x < zero, call<Sqrt>(x), call<Maximum>(x, least));
  }
  static auto tangent(auto /*y*/, auto /*x*/, auto /*least*/, auto dx, auto /*dleast*/) {
    return dx;
  }
};

struct GaussianNll {
  static auto define(auto mean, auto target, auto variance, auto least) {
    const auto spread = call<RaisedVariance>(variance, least);
    return number(0.5) * (call<Log>(spread) + call<Square>(mean - target) / spread);
  }
};

}  // namespace detail::formula

/// `abs(prediction - target)`.
template <Reduction Kind = Reduction::mean, OneOf<FloatTypes> T, class S, class Device, class U,
          class Target, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && ShapesAgree<S, Target>
auto l1_loss(const Tensor<T, S, Device>& prediction, const Tensor<U, Target, Other>& target) {
  return detail::elementwise_loss<Kind, detail::formula::AbsoluteError>("l1_loss", prediction,
                                                                        target);
}

/// Half the square of an error up to `delta`, and then a straight line.
template <Reduction Kind = Reduction::mean, OneOf<FloatTypes> T, class S, class Device, class U,
          class Target, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && ShapesAgree<S, Target>
auto huber_loss(const Tensor<T, S, Device>& prediction, const Tensor<U, Target, Other>& target,
                double delta = 1) {
  optim::Require("huber_loss").positive("delta", delta);
  return detail::elementwise_loss<Kind, detail::formula::Huber>("huber_loss", prediction, target,
                                                                delta);
}

/// `(log(variance) + (mean - target)^2 / variance) / 2`: the negative log-likelihood, less the
/// constant `log(2 pi) / 2`. A variance is raised to `epsilon`, and a negative one gives NaN.
template <Reduction Kind = Reduction::mean, OneOf<FloatTypes> T, class S, class Device, class U,
          class Target, class Other, NumberOrBroadcastsTo<T, S, Device> Variance>
  requires SameDtype<T, U> && SameDevice<Device, Other> && ShapesAgree<S, Target>
auto gaussian_nll_loss(const Tensor<T, S, Device>& mean, const Tensor<U, Target, Other>& target,
                       const Variance& variance, double epsilon = 1e-6) {
  optim::Require("gaussian_nll_loss").not_negative("epsilon", epsilon);
  return detail::elementwise_loss<Kind, detail::formula::GaussianNll>("gaussian_nll_loss", mean,
                                                                      target, variance, epsilon);
}

}  // namespace tfdsl
