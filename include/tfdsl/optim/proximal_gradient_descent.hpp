#pragma once

#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/math.hpp"
#include "tfdsl/optim/apply.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `ProximalGradientDescent`, whose description has the equations. A value out of
/// range is a `ValueError`.
template <OneOf<FloatTypes> T>
struct ProximalGradientDescentConfig {
  /// The step size, which the optimizer's `schedule` scales. It must not be negative.
  detail::Real<T> learning_rate = static_cast<detail::Real<T>>(0.01);
  /// The strength of the L1 penalty, which makes small weights exactly 0. It must not be negative.
  detail::Real<T> l1 = 0;
  /// The strength of the L2 penalty `l2 * weight^2 / 2`. It must not be negative.
  detail::Real<T> l2 = 0;
};

/// The settings of `FobosElasticNet`, which are the same as those of `ProximalGradientDescent`.
template <OneOf<FloatTypes> T>
using FobosElasticNetConfig = ProximalGradientDescentConfig<T>;

}  // namespace optim

namespace detail {

/// `sign(x) * max(|x| - by, 0)`.
auto shrunk(auto x, auto by) { return x - clip_by_value(x, -by, by); }

/// A step against the gradient, and then the proximal step of the elastic net.
auto proximal_step(auto weight, auto grad, auto rate, auto l1, auto l2) {
  return shrunk(weight - rate * grad, rate * l1) / (1 + rate * l2);
}

template <class T>
struct ProximalGradientDescentRule : optim::ProximalGradientDescentConfig<T> {
  using Config = optim::ProximalGradientDescentConfig<T>;
  using Config::learning_rate, Config::l1, Config::l2;
  static constexpr const char* name = "ProximalGradientDescent";
  static constexpr int slots = 0;

  void check(const optim::Require& require) const {
    require.not_negative("l1", l1);
    require.not_negative("l2", l2);
  }

  auto operator()(auto weight, auto grad) const {
    return outputs(proximal_step(weight, grad, learning_rate, l1, l2));
  }
};

template <class T>
struct FobosElasticNetRule : ProximalGradientDescentRule<T> {
  static constexpr const char* name = "FobosElasticNet";
};

struct ProximalGradientDescentKernel : Signature<FloatTypes, 0, 3> {
  template <class T, class R>
  static auto formula(const optim::Require& require, R alpha, R l1, R l2,
                      ApplyOptions /*options*/) {
    return checked_rule<ProximalGradientDescentRule<T>>(require, alpha, l1, l2);
  }
};

}  // namespace detail

namespace optim {

/// Gradient descent on the loss plus `l1 |weight| + l2 weight^2 / 2`, which gives exact zeros.
///
///     v = weight - learning_rate g
///     weight = sign(v) max(|v| - learning_rate l1, 0) / (1 + learning_rate l2)
template <OneOf<FloatTypes> T>
struct ProximalGradientDescent : RuleMinimizer<T, detail::ProximalGradientDescentRule<T>> {
  using ProximalGradientDescent::RuleMinimizer::RuleMinimizer;
};

/// `ProximalGradientDescent`'s step, as the forward-backward splitting of Duchi and Singer (2009).
template <OneOf<FloatTypes> T>
struct FobosElasticNet : RuleMinimizer<T, detail::FobosElasticNetRule<T>> {
  using FobosElasticNet::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim

/// One step of `optim::ProximalGradientDescent`, in place on the tensor `var`. `alpha` is the
/// learning rate, and `delta` the gradient.
///
///     apply_proximal_gradient_descent(var, alpha, l1, l2, delta, options = {})
inline constexpr detail::Apply<detail::ProximalGradientDescentKernel, Tensor>
    apply_proximal_gradient_descent{"apply_proximal_gradient_descent"};
/// `apply_proximal_gradient_descent` with the same arguments, where `var` is a `Variable`. It is
/// locked during the update.
inline constexpr detail::Apply<detail::ProximalGradientDescentKernel, Variable>
    resource_apply_proximal_gradient_descent{"resource_apply_proximal_gradient_descent"};
/// `apply_proximal_gradient_descent` on only the rows `indices` of tensors or `Variable`s. `delta`
/// has one row for each index, and the rows of equal indices are summed first.
///
///     sparse_apply_proximal_gradient_descent(var, alpha, l1, l2, delta, indices, options = {})
inline constexpr detail::SparseApply<detail::ProximalGradientDescentKernel>
    sparse_apply_proximal_gradient_descent{"sparse_apply_proximal_gradient_descent"};

/// One step of `optim::FobosElasticNet`, in place on the tensor `var`. `alpha` is the learning
/// rate, and `delta` the gradient.
///
///     apply_fobos_elastic_net(var, alpha, l1, l2, delta, options = {})
inline constexpr detail::Apply<detail::ProximalGradientDescentKernel, Tensor>
    apply_fobos_elastic_net{"apply_fobos_elastic_net"};
/// `apply_fobos_elastic_net` with the same arguments, where `var` is a `Variable`. It is locked
/// during the update.
inline constexpr detail::Apply<detail::ProximalGradientDescentKernel, Variable>
    resource_apply_fobos_elastic_net{"resource_apply_fobos_elastic_net"};
/// `apply_fobos_elastic_net` on only the rows `indices` of tensors or `Variable`s. `delta` has one
/// row for each index, and the rows of equal indices are summed first.
///
///     sparse_apply_fobos_elastic_net(var, alpha, l1, l2, delta, indices, options = {})
inline constexpr detail::SparseApply<detail::ProximalGradientDescentKernel>
    sparse_apply_fobos_elastic_net{"sparse_apply_fobos_elastic_net"};

}  // namespace tfdsl
