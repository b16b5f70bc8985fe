#pragma once

#include <cstdint>

#include "tfdsl/optim/adam.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `AdamW`, whose description has the equations. A value out of range is a
/// `ValueError`.
template <OneOfAdamDataTypes T>
  requires Fractional<T>
struct AdamWConfig {
  /// The step size, which the optimizer's `schedule` scales. It must not be negative.
  detail::Real<T> learning_rate = static_cast<detail::Real<T>>(0.001);
  /// The decay rate of the moving average of the gradients, in [0, 1).
  detail::Real<T> beta1 = static_cast<detail::Real<T>>(0.9);
  /// The decay rate of the moving average of the squared gradients, in [0, 1).
  detail::Real<T> beta2 = static_cast<detail::Real<T>>(0.999);
  /// Added to the square root in the denominator, for stability. It must not be negative.
  detail::Real<T> epsilon = static_cast<detail::Real<T>>(1e-8);
  /// Decoupled weight decay: each step also subtracts `learning_rate * weight_decay * weight`.
  detail::Real<T> weight_decay = static_cast<detail::Real<T>>(0.01);
  /// Whether `epsilon` is added without the bias correction of `v` (TensorFlow) or after it
  /// (PyTorch).
  EpsilonPlacement epsilon_placement = EpsilonPlacement::pytorch;
};

}  // namespace optim

namespace detail {

template <class T>
struct AdamWRule : optim::AdamWConfig<T> {
  using Config = optim::AdamWConfig<T>;
  using Config::learning_rate, Config::weight_decay;
  static constexpr const char* name = "AdamW";
  static constexpr int slots = 2;

  void check(const optim::Require& require) const {
    check_adam(require, *this);
    require.not_negative("weight_decay", weight_decay);
  }

  [[nodiscard]] AdamStep<T> at_step(std::int64_t step) const {
    AdamStep<T> formula(*this, step);
    formula.kept = 1 - learning_rate * weight_decay;
    return formula;
  }
};

}  // namespace detail

namespace optim {

/// AdamW (Loshchilov and Hutter, 2019), with PyTorch's defaults and epsilon: `Adam`, and also
///
///     weight -= learning_rate weight_decay weight
template <OneOfAdamDataTypes T>
  requires Fractional<T>
struct AdamW : RuleMinimizer<T, detail::AdamWRule<T>> {
  using AdamW::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim
}  // namespace tfdsl
