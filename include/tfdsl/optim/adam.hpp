#pragma once

#include <cmath>
#include <cstdint>

#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/math.hpp"
#include "tfdsl/optim/apply.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `Adam`, whose description has the equations. A value out of range is a
/// `ValueError`.
template <OneOfAdamDataTypes T>
  requires Fractional<T>
struct AdamConfig {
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
  /// Whether to use Nesterov momentum, which looks one step ahead.
  bool nesterov = false;
};

}  // namespace optim

namespace detail {

void check_adam(const optim::Require& require, const auto& config) {
  require.decay_rate("beta1", config.beta1);
  require.decay_rate("beta2", config.beta2);
  require.not_negative("epsilon", config.epsilon);
}

/// One step of Adam or a relative, with the corrections of the moments' bias folded into its
/// numbers.
template <class T>
struct AdamStep {
  Real<T> beta1;
  Real<T> beta2;
  Real<T> rate;
  Real<T> epsilon;
  bool nesterov = false;
  /// What weight decay leaves.
  Real<T> kept = 1;

  AdamStep(const auto& config, double beta1_power, double beta2_power)
      : beta1(config.beta1),
        beta2(config.beta2),
        rate(setting<T>(config.learning_rate * std::sqrt(1 - beta2_power) / (1 - beta1_power))),
        epsilon(above_root_of_zero(config.epsilon_placement == optim::EpsilonPlacement::pytorch
                                       ? setting<T>(config.epsilon * std::sqrt(1 - beta2_power))
                                       : config.epsilon)) {}

  AdamStep(const auto& config, std::int64_t step)
      : AdamStep(config, std::pow(config.beta1, step), std::pow(config.beta2, step)) {}

  auto operator()(auto weight, auto grad, auto m, auto v) const {
    const auto next_m = beta1 * m + (1 - beta1) * grad;
    const auto next_v = beta2 * v + (1 - beta2) * square(grad);
    // Nesterov's looks one more step of `m` ahead.
    const Real<T> memory = nesterov ? beta1 * beta1 : beta1;
    const auto direction = memory * m + (1 - memory) * grad;
    return outputs(kept * weight - rate * direction / (sqrt(next_v) + epsilon), next_m, next_v);
  }
};

inline void check_powers(const optim::Require& require, double beta1_power, double beta2_power) {
  require.decay_rate("beta1_power", beta1_power);
  require.decay_rate("beta2_power", beta2_power);
}

template <class T>
struct AdamRule : optim::AdamConfig<T> {
  using Config = optim::AdamConfig<T>;
  using Config::nesterov;
  static constexpr const char* name = "Adam";
  static constexpr int slots = 2;

  void check(const optim::Require& require) const { check_adam(require, *this); }

  [[nodiscard]] AdamStep<T> at_step(std::int64_t step) const {
    AdamStep<T> formula(*this, step);
    formula.nesterov = nesterov;
    return formula;
  }
};

struct AdamKernel : Signature<FractionalTypes, 2, 6, 0, NesterovOptions> {
  template <class T, class R>
  static auto formula(const optim::Require& require, R beta1_power, R beta2_power, R lr, R beta1,
                      R beta2, R epsilon, NesterovOptions options) {
    check_powers(require, beta1_power, beta2_power);
    AdamStep<T> step(checked_rule<AdamRule<T>>(require, lr, beta1, beta2, epsilon), beta1_power,
                     beta2_power);
    step.nesterov = options.use_nesterov;
    return step;
  }
};

}  // namespace detail

namespace optim {

/// Adam (Kingma and Ba, 2015). At step t:
///
///     m = beta1 m + (1 - beta1) g
///     v = beta2 v + (1 - beta2) g^2
///     weight -= learning_rate sqrt(1 - beta2^t) / (1 - beta1^t) * m / (sqrt(v) + epsilon)
///
/// That is TensorFlow's epsilon. PyTorch and Optax add it after correcting `v`, where it counts for
/// less in the first steps. With `nesterov`, `beta1 m + (1 - beta1) g` stands for `m` in the last
/// line.
template <OneOfAdamDataTypes T>
  requires Fractional<T>
struct Adam : RuleMinimizer<T, detail::AdamRule<T>> {
  using Adam::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim

/// One step of `optim::Adam`, in place on the tensor `var` and its slots. `options` is a
/// `NesterovOptions`. At step t, `beta1_power` is `beta1^t`.
///
///     apply_adam(var, m, v, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad,
///                options = {})
inline constexpr detail::Apply<detail::AdamKernel, Tensor> apply_adam{"apply_adam"};
/// `apply_adam` with the same arguments, where `var` and the slots are `Variable`s. They are locked
/// during the update.
inline constexpr detail::Apply<detail::AdamKernel, Variable> resource_apply_adam{
    "resource_apply_adam"};
/// `apply_adam` on only the rows `indices` of tensors or `Variable`s. `grad` has one row for each
/// index, and the rows of equal indices are summed first.
///
///     sparse_apply_adam(var, m, v, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad,
///                       indices, options = {})
inline constexpr detail::SparseApply<detail::AdamKernel> sparse_apply_adam{"sparse_apply_adam"};

}  // namespace tfdsl
