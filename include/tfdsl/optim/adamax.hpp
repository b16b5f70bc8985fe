#pragma once

#include <cmath>
#include <cstdint>

#include "tfdsl/optim/adam.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `AdaMax`, whose description has the equations. A value out of range is a
/// `ValueError`.
template <OneOf<FloatTypes> T>
struct AdaMaxConfig {
  /// The step size, which the optimizer's `schedule` scales. It must not be negative.
  detail::Real<T> learning_rate = static_cast<detail::Real<T>>(0.002);
  /// The decay rate of the moving average of the gradients, in [0, 1).
  detail::Real<T> beta1 = static_cast<detail::Real<T>>(0.9);
  /// The decay rate of the running maximum of the absolute gradients, in [0, 1).
  detail::Real<T> beta2 = static_cast<detail::Real<T>>(0.999);
  /// Added to the running maximum in the denominator, for stability. It must not be negative.
  detail::Real<T> epsilon = static_cast<detail::Real<T>>(1e-8);
};

}  // namespace optim

namespace detail {

template <class T>
struct AdaMaxRule : optim::AdaMaxConfig<T> {
  using Config = optim::AdaMaxConfig<T>;
  using Config::learning_rate, Config::epsilon, Config::beta1, Config::beta2;
  static constexpr const char* name = "AdaMax";
  static constexpr int slots = 2;

  void check(const optim::Require& require) const { check_adam(require, *this); }

  [[nodiscard]] auto at_step(std::int64_t step) const { return with_power(std::pow(beta1, step)); }

  [[nodiscard]] auto with_power(double beta1_power) const {
    return [*this, corrected_rate = setting<T>(learning_rate / (1 - beta1_power))](
               auto weight, auto grad, auto m, auto v) {
      const auto next_m = beta1 * m + (1 - beta1) * grad;
      const auto next_v = maximum(beta2 * v, abs(grad));
      return outputs(weight - corrected_rate * next_m / (next_v + above_zero(epsilon)), next_m,
                     next_v);
    };
  }
};

struct AdaMaxKernel : Signature<FloatTypes, 2, 5> {
  template <class T, class R>
  static auto formula(const optim::Require& require, R beta1_power, R lr, R beta1, R beta2,
                      R epsilon, ApplyOptions /*options*/) {
    require.decay_rate("beta1_power", beta1_power);
    return checked_rule<AdaMaxRule<T>>(require, lr, beta1, beta2, epsilon).with_power(beta1_power);
  }
};

}  // namespace detail

namespace optim {

/// AdaMax (Kingma and Ba, 2015, section 7.1): Adam under the infinity norm. PyTorch adds epsilon
/// inside the maximum. At step t:
///
///     m = beta1 m + (1 - beta1) g
///     v = max(beta2 v, |g|)
///     weight -= learning_rate / (1 - beta1^t) * m / (v + epsilon)
template <OneOf<FloatTypes> T>
struct AdaMax : RuleMinimizer<T, detail::AdaMaxRule<T>> {
  using AdaMax::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim

/// One step of `optim::AdaMax`, in place on the tensor `var` and its slots. At step t,
/// `beta1_power` is `beta1^t`.
///
///     apply_adamax(var, m, v, beta1_power, lr, beta1, beta2, epsilon, grad, options = {})
inline constexpr detail::Apply<detail::AdaMaxKernel, Tensor> apply_adamax{"apply_adamax"};
/// `apply_adamax` with the same arguments, where `var` and the slots are `Variable`s. They are
/// locked during the update.
inline constexpr detail::Apply<detail::AdaMaxKernel, Variable> resource_apply_adamax{
    "resource_apply_adamax"};
/// `apply_adamax` on only the rows `indices` of tensors or `Variable`s. `grad` has one row for each
/// index, and the rows of equal indices are summed first.
///
///     sparse_apply_adamax(var, m, v, beta1_power, lr, beta1, beta2, epsilon, grad, indices,
///                         options = {})
inline constexpr detail::SparseApply<detail::AdaMaxKernel> sparse_apply_adamax{
    "sparse_apply_adamax"};

}  // namespace tfdsl
