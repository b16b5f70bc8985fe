#pragma once

#include "tfdsl/ops/activations.hpp"
#include "tfdsl/optim/rmsprop.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `CenteredRMSProp`, which are the same as those of `RMSProp`.
template <Fractional T>
using CenteredRMSPropConfig = RMSPropConfig<T>;

}  // namespace optim

namespace detail {

template <class T>
struct CenteredRMSPropRule : RMSPropRule<T> {
  using RMSPropRule<T>::rho;
  static constexpr const char* name = "CenteredRMSProp";
  static constexpr int slots = 3;

  auto operator()(auto weight, auto grad, auto means, auto squares, auto step) const {
    const auto next_means = rho * means + (1 - rho) * grad;
    const auto next_squares = rho * squares + (1 - rho) * square(grad);
    const auto next_step =
        rms_step(*this, step, grad, not_below_zero(next_squares - square(next_means)));
    return outputs(weight - next_step, next_means, next_squares, next_step);
  }

  /// Under a steady gradient, rounding can take the variance below zero.
  static auto not_below_zero(auto variance) {
    if constexpr (is_complex<T>) {
      return variance;
    } else {
      return relu(variance);
    }
  }
};

struct CenteredRMSPropKernel : Signature<FractionalTypes, 3, 4> {
  template <class T, class R>
  static auto formula(const optim::Require& require, R lr, R rho, R momentum, R epsilon,
                      ApplyOptions /*options*/) {
    return CenteredRMSPropRule<T>{
        checked_rule<RMSPropRule<T>>(require, lr, rho, momentum, epsilon)};
  }
};

}  // namespace detail

namespace optim {

/// `RMSProp` with the variance `squares - means^2` under the root (Graves, 2013), after
/// `means = rho means + (1 - rho) g`.
template <Fractional T>
struct CenteredRMSProp : RuleMinimizer<T, detail::CenteredRMSPropRule<T>> {
  using CenteredRMSProp::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim

/// One step of `optim::CenteredRMSProp`, in place on the tensor `var` and its slots.
///
///     apply_centered_rmsprop(var, mg, ms, mom, lr, rho, momentum, epsilon, grad, options = {})
inline constexpr detail::Apply<detail::CenteredRMSPropKernel, Tensor> apply_centered_rmsprop{
    "apply_centered_rmsprop"};
/// `apply_centered_rmsprop` with the same arguments, where `var` and the slots are `Variable`s.
/// They are locked during the update.
inline constexpr detail::Apply<detail::CenteredRMSPropKernel, Variable>
    resource_apply_centered_rmsprop{"resource_apply_centered_rmsprop"};
/// `apply_centered_rmsprop` on only the rows `indices` of tensors or `Variable`s. `grad` has one
/// row for each index, and the rows of equal indices are summed first.
///
///     sparse_apply_centered_rmsprop(var, mg, ms, mom, lr, rho, momentum, epsilon, grad, indices,
///                                   options = {})
inline constexpr detail::SparseApply<detail::CenteredRMSPropKernel> sparse_apply_centered_rmsprop{
    "sparse_apply_centered_rmsprop"};

}  // namespace tfdsl
