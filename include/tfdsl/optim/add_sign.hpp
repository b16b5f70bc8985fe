#pragma once

#include <cstdint>

#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/math.hpp"
#include "tfdsl/optim/apply.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `AddSign`, whose description has the equations. A value out of range is a
/// `ValueError`.
template <OneOf<FloatTypes> T>
struct AddSignConfig {
  /// The step size, which the optimizer's `schedule` scales. It must not be negative.
  detail::Real<T> learning_rate = static_cast<detail::Real<T>>(0.1);
  /// The decay rate of the moving average of the gradients, in [0, 1).
  detail::Real<T> beta = static_cast<detail::Real<T>>(0.9);
  /// The base factor of a step, to which the sign agreement is added. It must not be negative.
  detail::Real<T> alpha = 1;
  /// How much the agreement counts at each step.
  Schedule sign_decay = {};
};

}  // namespace optim

namespace detail {

/// A step that is scaled by `factor` of the decayed agreement between the gradient and its mean.
auto sign_step(const optim::Require& require, const auto& config, double sign_decay, auto factor) {
  require.not_negative("sign_decay", sign_decay);
  const auto decay = static_cast<decltype(config.beta)>(sign_decay);
  return [=, rate = config.learning_rate, beta = config.beta](auto weight, auto grad, auto m) {
    const auto next_m = beta * m + (1 - beta) * grad;
    return outputs(weight - rate * factor(decay * sign(grad) * sign(next_m)) * grad, next_m);
  };
}

template <class T>
struct AddSignRule : optim::AddSignConfig<T> {
  using Config = optim::AddSignConfig<T>;
  using Config::beta, Config::alpha, Config::sign_decay;
  static constexpr const char* name = "AddSign";
  static constexpr int slots = 1;

  void check(const optim::Require& require) const {
    require.decay_rate("beta", beta);
    require.not_negative("alpha", alpha);
  }

  [[nodiscard]] auto at_step(std::int64_t step) const {
    return with_decay(optim::Require(name), sign_decay(step - 1));
  }

  [[nodiscard]] auto with_decay(const optim::Require& require, double given) const {
    return sign_step(require, *this, given,
                     [alpha = alpha](auto agreement) { return alpha + agreement; });
  }
};

struct AddSignKernel : Signature<FloatTypes, 1, 4> {
  template <class T, class R>
  static auto formula(const optim::Require& require, R lr, R alpha, R sign_decay, R beta,
                      ApplyOptions /*options*/) {
    return checked_rule<AddSignRule<T>>(require, lr, beta, alpha).with_decay(require, sign_decay);
  }
};

}  // namespace detail

namespace optim {

/// AddSign (Bello, Zoph, Vasudevan and Le, 2017): longer steps where the gradient agrees with its
/// mean.
///
///     m = beta m + (1 - beta) g
///     weight -= learning_rate (alpha + sign_decay sign(g) sign(m)) g
template <OneOf<FloatTypes> T>
struct AddSign : RuleMinimizer<T, detail::AddSignRule<T>> {
  using AddSign::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim

/// One step of `optim::AddSign`, in place on the tensor `var` and its slots.
///
///     apply_add_sign(var, m, lr, alpha, sign_decay, beta, grad, options = {})
inline constexpr detail::Apply<detail::AddSignKernel, Tensor> apply_add_sign{"apply_add_sign"};
/// `apply_add_sign` with the same arguments, where `var` and the slots are `Variable`s. They are
/// locked during the update.
inline constexpr detail::Apply<detail::AddSignKernel, Variable> resource_apply_add_sign{
    "resource_apply_add_sign"};
/// `apply_add_sign` on only the rows `indices` of tensors or `Variable`s. `grad` has one row for
/// each index, and the rows of equal indices are summed first.
///
///     sparse_apply_add_sign(var, m, lr, alpha, sign_decay, beta, grad, indices, options = {})
inline constexpr detail::SparseApply<detail::AddSignKernel> sparse_apply_add_sign{
    "sparse_apply_add_sign"};

}  // namespace tfdsl
