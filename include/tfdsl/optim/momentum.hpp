#pragma once

#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/optim/apply.hpp"

namespace tfdsl {
namespace optim {

template <Fractional T>
struct MomentumConfig {
  detail::Real<T> learning_rate = static_cast<detail::Real<T>>(0.01);
  detail::Real<T> momentum = static_cast<detail::Real<T>>(0.9);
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

/// (var, accum, lr, grad, momentum, {.use_nesterov})
inline constexpr detail::Apply<detail::MomentumKernel, Tensor> apply_momentum{"apply_momentum"};
inline constexpr detail::Apply<detail::MomentumKernel, Variable> resource_apply_momentum{
    "resource_apply_momentum"};
inline constexpr detail::SparseApply<detail::MomentumKernel> sparse_apply_momentum{
    "sparse_apply_momentum"};

}  // namespace tfdsl
