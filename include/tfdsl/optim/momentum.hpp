#pragma once

#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/optim/apply.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `Momentum`, whose description has the equations. A value out of range is a
/// `ValueError`.
template <Fractional T>
struct MomentumConfig {
  /// The step size, which the optimizer's `schedule` scales. It must not be negative.
  detail::Real<T> learning_rate = static_cast<detail::Real<T>>(0.01);
  /// The share of the velocity that is kept from one step to the next, in [0, 1).
  detail::Real<T> momentum = static_cast<detail::Real<T>>(0.9);
  /// Whether to use Nesterov momentum, which looks one step ahead.
  bool nesterov = false;
};

}  // namespace optim

namespace detail {

template <class T>
struct MomentumRule : optim::MomentumConfig<T> {
  using Config = optim::MomentumConfig<T>;
  using Config::learning_rate, Config::momentum, Config::nesterov;
  static constexpr const char* name = "Momentum";
  static constexpr int slots = 1;

  void check(const optim::Require& require) const { require.decay_rate("momentum", momentum); }

  auto operator()(auto weight, auto grad, auto velocity) const {
    const auto next_velocity = momentum * velocity + grad;
    const auto direction = (nesterov ? momentum : 1) * next_velocity + (nesterov ? 1 : 0) * grad;
    return outputs(weight - learning_rate * direction, next_velocity);
  }
};

struct MomentumKernel : Signature<FractionalTypes, 1, 1, 1, NesterovOptions> {
  template <class T, class R>
  static auto formula(const optim::Require& require, R lr, R momentum, NesterovOptions options) {
    return checked_rule<MomentumRule<T>>(require, lr, momentum, options.use_nesterov);
  }
};

}  // namespace detail

namespace optim {

/// Momentum (Polyak, 1964), or Nesterov's as Sutskever, Martens, Dahl and Hinton (2013) write it.
///
///     velocity = momentum velocity + g
///     weight -= learning_rate velocity, or with `nesterov`, learning_rate (g + momentum velocity)
///
/// That is PyTorch's SGD too. Keras folds the rate into the velocity.
template <Fractional T>
struct Momentum : RuleMinimizer<T, detail::MomentumRule<T>> {
  using Momentum::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim

/// One step of `optim::Momentum`, in place on the tensor `var` and its slots. `options` is a
/// `NesterovOptions`.
///
///     apply_momentum(var, accum, lr, grad, momentum, options = {})
inline constexpr detail::Apply<detail::MomentumKernel, Tensor> apply_momentum{"apply_momentum"};
/// `apply_momentum` with the same arguments, where `var` and the slots are `Variable`s. They are
/// locked during the update.
inline constexpr detail::Apply<detail::MomentumKernel, Variable> resource_apply_momentum{
    "resource_apply_momentum"};
/// `apply_momentum` on only the rows `indices` of tensors or `Variable`s. `grad` has one row for
/// each index, and the rows of equal indices are summed first.
///
///     sparse_apply_momentum(var, accum, lr, grad, indices, momentum, options = {})
inline constexpr detail::SparseApply<detail::MomentumKernel> sparse_apply_momentum{
    "sparse_apply_momentum"};

}  // namespace tfdsl
