#pragma once

#include <cstdint>

#include "tfdsl/optim/add_sign.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `PowerSign`, whose description has the equations. A value out of range is a
/// `ValueError`.
template <OneOf<FloatTypes> T>
struct PowerSignConfig {
  /// The step size, which the optimizer's `schedule` scales. It must not be negative.
  detail::Real<T> learning_rate = static_cast<detail::Real<T>>(0.1);
  /// The decay rate of the moving average of the gradients, in [0, 1).
  detail::Real<T> beta = static_cast<detail::Real<T>>(0.9);
  /// The natural logarithm of the base that is raised to the sign agreement, so 1 means base e.
  detail::Real<T> logbase = 1;
  /// How much the agreement counts at each step.
  Schedule sign_decay = {};
};

}  // namespace optim

namespace detail {

template <class T>
struct PowerSignRule : optim::PowerSignConfig<T> {
  using Config = optim::PowerSignConfig<T>;
  using Config::beta, Config::logbase, Config::sign_decay;
  static constexpr const char* name = "PowerSign";
  static constexpr int slots = 1;

  void check(const optim::Require& require) const {
    require.decay_rate("beta", beta);
    require.finite("logbase", logbase);
  }

  [[nodiscard]] auto at_step(std::int64_t step) const {
    return with_decay(optim::Require(name), sign_decay(step - 1));
  }

  [[nodiscard]] auto with_decay(const optim::Require& require, double given) const {
    return sign_step(require, *this, given,
                     [logbase = logbase](auto agreement) { return exp(logbase * agreement); });
  }
};

struct PowerSignKernel : Signature<FloatTypes, 1, 4> {
  template <class T, class R>
  static auto formula(const optim::Require& require, R lr, R logbase, R sign_decay, R beta,
                      ApplyOptions /*options*/) {
    return checked_rule<PowerSignRule<T>>(require, lr, beta, logbase)
        .with_decay(require, sign_decay);
  }
};

}  // namespace detail

namespace optim {

/// PowerSign (Bello, Zoph, Vasudevan and Le, 2017): longer steps where the gradient agrees with its
/// mean.
///
///     m = beta m + (1 - beta) g
///     weight -= learning_rate exp(logbase sign_decay sign(g) sign(m)) g
template <OneOf<FloatTypes> T>
struct PowerSign : RuleMinimizer<T, detail::PowerSignRule<T>> {
  using PowerSign::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim

/// One step of `optim::PowerSign`, in place on the tensor `var` and its slots.
///
///     apply_power_sign(var, m, lr, logbase, sign_decay, beta, grad, options = {})
inline constexpr detail::Apply<detail::PowerSignKernel, Tensor> apply_power_sign{
    "apply_power_sign"};
/// `apply_power_sign` with the same arguments, where `var` and the slots are `Variable`s. They are
/// locked during the update.
inline constexpr detail::Apply<detail::PowerSignKernel, Variable> resource_apply_power_sign{
    "resource_apply_power_sign"};
/// `apply_power_sign` on only the rows `indices` of tensors or `Variable`s. `grad` has one row for
/// each index, and the rows of equal indices are summed first.
///
///     sparse_apply_power_sign(var, m, lr, logbase, sign_decay, beta, grad, indices, options = {})
inline constexpr detail::SparseApply<detail::PowerSignKernel> sparse_apply_power_sign{
    "sparse_apply_power_sign"};

}  // namespace tfdsl
