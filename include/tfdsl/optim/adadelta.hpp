#pragma once

#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/math.hpp"
#include "tfdsl/optim/apply.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `Adadelta`, whose description has the equations. A value out of range is a
/// `ValueError`.
template <Fractional T>
struct AdadeltaConfig {
  /// The step size, which the optimizer's `schedule` scales. It must not be negative.
  detail::Real<T> learning_rate = 1;
  /// The decay rate of the moving averages of the squared gradients and squared steps, in [0, 1).
  detail::Real<T> rho = static_cast<detail::Real<T>>(0.95);
  /// Added under both square roots, so it also sets the size of the first steps. It must not be
  /// negative.
  detail::Real<T> epsilon = static_cast<detail::Real<T>>(1e-6);
};

}  // namespace optim

namespace detail {

template <class T>
struct AdadeltaRule : optim::AdadeltaConfig<T> {
  using Config = optim::AdadeltaConfig<T>;
  using Config::learning_rate, Config::rho, Config::epsilon;
  static constexpr const char* name = "Adadelta";
  static constexpr int slots = 2;

  void check(const optim::Require& require) const {
    require.decay_rate("rho", rho);
    require.not_negative("epsilon", epsilon);
  }

  auto operator()(auto weight, auto grad, auto squares, auto steps) const {
    const auto next_squares = rho * squares + (1 - rho) * square(grad);
    const auto step = sqrt(steps + epsilon) / sqrt(next_squares + above_zero(epsilon)) * grad;
    return outputs(weight - learning_rate * step, next_squares,
                   rho * steps + (1 - rho) * square(step));
  }
};

struct AdadeltaKernel : Signature<FractionalTypes, 2, 3> {
  template <class T, class R>
  static auto formula(const optim::Require& require, R lr, R rho, R epsilon,
                      ApplyOptions /*options*/) {
    return checked_rule<AdadeltaRule<T>>(require, lr, rho, epsilon);
  }
};

}  // namespace detail

namespace optim {

/// Adadelta (Zeiler, 2012), with that paper's defaults. Keras's rate is 0.001.
///
///     squares = rho squares + (1 - rho) g^2
///     step = sqrt(steps + epsilon) / sqrt(squares + epsilon) g
///     steps = rho steps + (1 - rho) step^2
///     weight -= learning_rate step
template <Fractional T>
struct Adadelta : RuleMinimizer<T, detail::AdadeltaRule<T>> {
  using Adadelta::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim

/// One step of `optim::Adadelta`, in place on the tensor `var` and its slots.
///
///     apply_adadelta(var, accum, accum_update, lr, rho, epsilon, grad, options = {})
inline constexpr detail::Apply<detail::AdadeltaKernel, Tensor> apply_adadelta{"apply_adadelta"};
/// `apply_adadelta` with the same arguments, where `var` and the slots are `Variable`s. They are
/// locked during the update.
inline constexpr detail::Apply<detail::AdadeltaKernel, Variable> resource_apply_adadelta{
    "resource_apply_adadelta"};
/// `apply_adadelta` on only the rows `indices` of tensors or `Variable`s. `grad` has one row for
/// each index, and the rows of equal indices are summed first.
///
///     sparse_apply_adadelta(var, accum, accum_update, lr, rho, epsilon, grad, indices,
///                           options = {})
inline constexpr detail::SparseApply<detail::AdadeltaKernel> sparse_apply_adadelta{
    "sparse_apply_adadelta"};

}  // namespace tfdsl
