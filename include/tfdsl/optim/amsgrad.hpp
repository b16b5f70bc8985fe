#pragma once

#include <cstdint>

#include "tfdsl/optim/adam.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `AmsGrad`, for weights of the dtype `T`. A value out of range is a `ValueError`.
template <OneOf<FloatTypes> T>
struct AmsGradConfig {
  /// The step size, which the optimizer's `schedule` scales. It must not be negative.
  detail::Real<T> learning_rate = static_cast<detail::Real<T>>(0.001);
  /// The decay rate of the moving average of the gradients, in [0, 1).
  detail::Real<T> beta1 = static_cast<detail::Real<T>>(0.9);
  /// The decay rate of the moving average of the squared gradients, in [0, 1).
  detail::Real<T> beta2 = static_cast<detail::Real<T>>(0.999);
  /// Added to the square root in the denominator, for stability. It must not be negative.
  detail::Real<T> epsilon = static_cast<detail::Real<T>>(1e-8);
  /// Whether `epsilon` is added without the bias correction of `v` (TensorFlow) or after it
  /// (PyTorch).
  EpsilonPlacement epsilon_placement = EpsilonPlacement::tensorflow;
};

}  // namespace optim

namespace detail {

template <class T>
struct AmsGradStep {
  AdamStep<T> adam;

  auto operator()(auto weight, auto grad, auto m, auto v, auto peak) const {
    const auto next_m = adam.beta1 * m + (1 - adam.beta1) * grad;
    const auto next_v = adam.beta2 * v + (1 - adam.beta2) * square(grad);
    const auto next_peak = maximum(peak, next_v);
    return outputs(weight - adam.rate * next_m / (sqrt(next_peak) + adam.epsilon), next_m, next_v,
                   next_peak);
  }
};

template <class T>
struct AmsGradRule : optim::AmsGradConfig<T> {
  using Config = optim::AmsGradConfig<T>;
  static constexpr const char* name = "AmsGrad";
  static constexpr int slots = 3;

  void check(const optim::Require& require) const { check_adam(require, *this); }

  [[nodiscard]] AmsGradStep<T> at_step(std::int64_t step) const { return {{*this, step}}; }
};

struct AmsGradKernel : Signature<FloatTypes, 3, 6> {
  template <class T, class R>
  static auto formula(const optim::Require& require, R beta1_power, R beta2_power, R lr, R beta1,
                      R beta2, R epsilon, ApplyOptions /*options*/) {
    check_powers(require, beta1_power, beta2_power);
    return AmsGradStep<T>{{checked_rule<AmsGradRule<T>>(require, lr, beta1, beta2, epsilon),
                           beta1_power, beta2_power}};
  }
};

}  // namespace detail

namespace optim {

/// AMSGrad (Reddi, Kale and Kumar, 2018): `Adam` with the largest `v` so far in its denominator.
template <OneOf<FloatTypes> T>
struct AmsGrad : RuleMinimizer<T, detail::AmsGradRule<T>> {
  using AmsGrad::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim

/// One step of `optim::AmsGrad`, in place on the tensor `var` and its slots. At step t,
/// `beta1_power` is `beta1^t`.
///
///     apply_adam_with_amsgrad(var, m, v, vhat, beta1_power, beta2_power, lr, beta1, beta2,
///                             epsilon, grad, options = {})
inline constexpr detail::Apply<detail::AmsGradKernel, Tensor> apply_adam_with_amsgrad{
    "apply_adam_with_amsgrad"};
/// `apply_adam_with_amsgrad` with the same arguments, where `var` and the slots are `Variable`s.
/// They are locked during the update.
inline constexpr detail::Apply<detail::AmsGradKernel, Variable> resource_apply_adam_with_amsgrad{
    "resource_apply_adam_with_amsgrad"};
/// `apply_adam_with_amsgrad` on only the rows `indices` of tensors or `Variable`s. `grad` has one
/// row for each index, and the rows of equal indices are summed first.
///
///     sparse_apply_adam_with_amsgrad(var, m, v, vhat, beta1_power, beta2_power, lr, beta1, beta2,
///                                    epsilon, grad, indices, options = {})
inline constexpr detail::SparseApply<detail::AmsGradKernel> sparse_apply_adam_with_amsgrad{
    "sparse_apply_adam_with_amsgrad"};

}  // namespace tfdsl
