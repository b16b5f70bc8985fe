#pragma once

#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/optim/apply.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `GradientDescent`, for weights of the dtype `T`. A value out of range is a
/// `ValueError`.
template <Fractional T>
struct GradientDescentConfig {
  /// The step size, which the optimizer's `schedule` scales. It must not be negative.
  detail::Real<T> learning_rate = static_cast<detail::Real<T>>(0.01);
};

}  // namespace optim

namespace detail {

template <class T>
struct GradientDescentRule : optim::GradientDescentConfig<T> {
  using Config = optim::GradientDescentConfig<T>;
  using Config::learning_rate;
  static constexpr const char* name = "GradientDescent";
  static constexpr int slots = 0;

  auto operator()(auto weight, auto grad) const { return outputs(weight - learning_rate * grad); }
};

struct GradientDescentKernel : Signature<FractionalTypes, 0, 1> {
  template <class T, class R>
  static auto formula(const optim::Require& require, R alpha, ApplyOptions /*options*/) {
    return checked_rule<GradientDescentRule<T>>(require, alpha);
  }
};

}  // namespace detail

namespace optim {

/// `weight -= learning_rate g`.
template <Fractional T>
struct GradientDescent : RuleMinimizer<T, detail::GradientDescentRule<T>> {
  using GradientDescent::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim

/// One step of `optim::GradientDescent`, in place on the tensor `var`. `alpha` is the learning
/// rate, and `delta` the gradient.
///
///     apply_gradient_descent(var, alpha, delta, options = {})
inline constexpr detail::Apply<detail::GradientDescentKernel, Tensor> apply_gradient_descent{
    "apply_gradient_descent"};
/// `apply_gradient_descent` with the same arguments, where `var` is a `Variable`. It is locked
/// during the update.
inline constexpr detail::Apply<detail::GradientDescentKernel, Variable>
    resource_apply_gradient_descent{"resource_apply_gradient_descent"};
/// `apply_gradient_descent` on only the rows `indices` of tensors or `Variable`s. `delta` has one
/// row for each index, and the rows of equal indices are summed first.
///
///     sparse_apply_gradient_descent(var, alpha, delta, indices, options = {})
inline constexpr detail::SparseApply<detail::GradientDescentKernel> sparse_apply_gradient_descent{
    "sparse_apply_gradient_descent"};

}  // namespace tfdsl
