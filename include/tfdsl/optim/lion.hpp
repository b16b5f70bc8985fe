#pragma once

#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/math.hpp"
#include "tfdsl/optim/rule_minimizer.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `Lion`, whose description has the equations. A value out of range is a
/// `ValueError`.
template <OneOf<FloatTypes> T>
struct LionConfig {
  /// The step size, which the optimizer's `schedule` scales. It must not be negative.
  detail::Real<T> learning_rate = static_cast<detail::Real<T>>(1e-4);
  /// The share of the momentum in the blend whose sign is the direction of the step, in [0, 1).
  detail::Real<T> beta1 = static_cast<detail::Real<T>>(0.9);
  /// The decay rate of the momentum, a moving average of the gradients, in [0, 1).
  detail::Real<T> beta2 = static_cast<detail::Real<T>>(0.99);
  /// Decoupled weight decay: each step also subtracts `learning_rate * weight_decay * weight`.
  detail::Real<T> weight_decay = 0;
};

}  // namespace optim

namespace detail {

// [optimizer-rule]
template <class T>
struct LionRule : optim::LionConfig<T> {
  using Config = optim::LionConfig<T>;
  using Config::learning_rate, Config::beta1, Config::beta2, Config::weight_decay;
  static constexpr const char* name = "Lion";
  static constexpr int slots = 1;

  void check(const optim::Require& require) const {
    require.decay_rate("beta1", beta1);
    require.decay_rate("beta2", beta2);
    require.not_negative("weight_decay", weight_decay);
  }

  auto operator()(auto weight, auto grad, auto m) const {
    const auto direction = sign(beta1 * m + (1 - beta1) * grad);
    return outputs(weight - learning_rate * (direction + weight_decay * weight),
                   beta2 * m + (1 - beta2) * grad);
  }
};
// [/optimizer-rule]

}  // namespace detail

namespace optim {

/// Lion (Chen and others, 2023). Optax's weight decay is 0.001 by default.
///
///     weight -= learning_rate (sign(beta1 m + (1 - beta1) g) + weight_decay weight)
///     m = beta2 m + (1 - beta2) g
template <OneOf<FloatTypes> T>
struct Lion : RuleMinimizer<T, detail::LionRule<T>> {
  using Lion::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim
}  // namespace tfdsl
