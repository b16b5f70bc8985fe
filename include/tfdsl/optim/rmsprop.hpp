#pragma once

#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/math.hpp"
#include "tfdsl/optim/apply.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `RMSProp`, whose description has the equations. A value out of range is a
/// `ValueError`.
template <Fractional T>
struct RMSPropConfig {
  /// The step size, which the optimizer's `schedule` scales. It must not be negative.
  detail::Real<T> learning_rate = static_cast<detail::Real<T>>(0.001);
  /// The decay rate of the moving average of the squared gradients, in [0, 1).
  detail::Real<T> rho = static_cast<detail::Real<T>>(0.9);
  /// The share of the previous step that is added to the next, in [0, 1).
  detail::Real<T> momentum = 0;
  /// Keeps the denominator away from 0. It must not be negative.
  detail::Real<T> epsilon = static_cast<detail::Real<T>>(1e-7);
  /// Whether `epsilon` is added under the square root (TensorFlow) or to it (PyTorch).
  EpsilonPlacement epsilon_placement = EpsilonPlacement::tensorflow;
};

}  // namespace optim

namespace detail {

/// The next step of RMSProp, for gradients whose squares are about `spread`.
auto rms_step(const auto& config, auto last_step, auto grad, auto spread) {
  const auto outside =
      config.epsilon_placement == optim::EpsilonPlacement::pytorch ? config.epsilon : 0;
  return config.momentum * last_step +
         config.learning_rate * grad /
             (sqrt(spread + (config.epsilon - outside)) + above_root_of_zero(outside));
}

template <class T>
struct RMSPropRule : optim::RMSPropConfig<T> {
  using Config = optim::RMSPropConfig<T>;
  using Config::rho, Config::epsilon, Config::momentum;
  static constexpr const char* name = "RMSProp";
  static constexpr int slots = 2;

  void check(const optim::Require& require) const {
    require.decay_rate("rho", rho);
    require.decay_rate("momentum", momentum);
    require.not_negative("epsilon", epsilon);
  }

  auto operator()(auto weight, auto grad, auto squares, auto step) const {
    const auto next_squares = rho * squares + (1 - rho) * square(grad);
    const auto next_step = rms_step(*this, step, grad, next_squares);
    return outputs(weight - next_step, next_squares, next_step);
  }
};

struct RMSPropKernel : Signature<FractionalTypes, 2, 4> {
  template <class T, class R>
  static auto formula(const optim::Require& require, R lr, R rho, R momentum, R epsilon,
                      ApplyOptions /*options*/) {
    return checked_rule<RMSPropRule<T>>(require, lr, rho, momentum, epsilon);
  }
};

}  // namespace detail

namespace optim {

/// RMSProp (Tieleman and Hinton, 2012), with Keras's defaults.
///
///     squares = rho squares + (1 - rho) g^2
///     step = momentum step + learning_rate g / sqrt(squares + epsilon)
///     weight -= step
///
/// PyTorch adds epsilon to the root, and keeps the rate out of its momentum.
template <Fractional T>
struct RMSProp : RuleMinimizer<T, detail::RMSPropRule<T>> {
  using RMSProp::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim

/// One step of `optim::RMSProp`, in place on the tensor `var` and its slots.
///
///     apply_rmsprop(var, ms, mom, lr, rho, momentum, epsilon, grad, options = {})
inline constexpr detail::Apply<detail::RMSPropKernel, Tensor> apply_rmsprop{"apply_rmsprop"};
/// `apply_rmsprop` with the same arguments, where `var` and the slots are `Variable`s. They are
/// locked during the update.
inline constexpr detail::Apply<detail::RMSPropKernel, Variable> resource_apply_rmsprop{
    "resource_apply_rmsprop"};
/// `apply_rmsprop` on only the rows `indices` of tensors or `Variable`s. `grad` has one row for
/// each index, and the rows of equal indices are summed first.
///
///     sparse_apply_rmsprop(var, ms, mom, lr, rho, momentum, epsilon, grad, indices, options = {})
inline constexpr detail::SparseApply<detail::RMSPropKernel> sparse_apply_rmsprop{
    "sparse_apply_rmsprop"};

}  // namespace tfdsl
