#pragma once

#include <array>

#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/math.hpp"
#include "tfdsl/optim/apply.hpp"
#include "tfdsl/optim/proximal_gradient_descent.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `ProximalAdagrad`, for weights of the dtype `T`. A value out of range is a
/// `ValueError`.
template <OneOf<FloatTypes> T>
struct ProximalAdagradConfig {
  /// The step size, which the optimizer's `schedule` scales. It must not be negative.
  detail::Real<T> learning_rate = static_cast<detail::Real<T>>(0.01);
  /// The strength of the L1 penalty, which makes small weights exactly 0. It must not be negative.
  detail::Real<T> l1 = 0;
  /// The strength of the L2 penalty `l2 * weight^2 / 2`. It must not be negative.
  detail::Real<T> l2 = 0;
  /// The first value of the sum of squared gradients. It must be positive.
  detail::Real<T> initial_accumulator = static_cast<detail::Real<T>>(0.1);
};

}  // namespace optim

namespace detail {

template <class T>
struct ProximalAdagradRule : optim::ProximalAdagradConfig<T> {
  using Config = optim::ProximalAdagradConfig<T>;
  using Config::learning_rate, Config::initial_accumulator, Config::l1, Config::l2;
  static constexpr const char* name = "ProximalAdagrad";
  static constexpr int slots = 1;

  void check(const optim::Require& require) const {
    require.not_negative("l1", l1);
    require.not_negative("l2", l2);
    require.positive("initial_accumulator", initial_accumulator);
  }

  [[nodiscard]] std::array<Real<T>, slots> initial_slots() const { return {initial_accumulator}; }

  auto operator()(auto weight, auto grad, auto squares) const {
    const auto next_squares = squares + square(grad);
    const auto rate = learning_rate * rsqrt(next_squares + above_zero(Real<T>{0}));
    return outputs(proximal_step(weight, grad, rate, l1, l2), next_squares);
  }
};

struct ProximalAdagradKernel : Signature<FloatTypes, 1, 3> {
  template <class T, class R>
  static auto formula(const optim::Require& require, R lr, R l1, R l2, ApplyOptions /*options*/) {
    require.positive("learning_rate", lr);
    return checked_rule<ProximalAdagradRule<T>>(require, lr, l1, l2);
  }
};

}  // namespace detail

namespace optim {

/// `ProximalGradientDescent` at Adagrad's rate, `learning_rate / sqrt(squares)`, after
/// `squares += g^2`.
template <OneOf<FloatTypes> T>
struct ProximalAdagrad : RuleMinimizer<T, detail::ProximalAdagradRule<T>> {
  using ProximalAdagrad::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim

/// One step of `optim::ProximalAdagrad`, in place on the tensor `var` and its slots.
///
///     apply_proximal_adagrad(var, accum, lr, l1, l2, grad, options = {})
inline constexpr detail::Apply<detail::ProximalAdagradKernel, Tensor> apply_proximal_adagrad{
    "apply_proximal_adagrad"};
/// `apply_proximal_adagrad` with the same arguments, where `var` and the slots are `Variable`s.
/// They are locked during the update.
inline constexpr detail::Apply<detail::ProximalAdagradKernel, Variable>
    resource_apply_proximal_adagrad{"resource_apply_proximal_adagrad"};
/// `apply_proximal_adagrad` on only the rows `indices` of tensors or `Variable`s. `grad` has one
/// row for each index, and the rows of equal indices are summed first.
///
///     sparse_apply_proximal_adagrad(var, accum, lr, l1, l2, grad, indices, options = {})
inline constexpr detail::SparseApply<detail::ProximalAdagradKernel> sparse_apply_proximal_adagrad{
    "sparse_apply_proximal_adagrad"};

}  // namespace tfdsl
