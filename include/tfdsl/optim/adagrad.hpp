#pragma once

#include <array>

#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/math.hpp"
#include "tfdsl/optim/apply.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `Adagrad`, whose description has the equations. A value out of range is a
/// `ValueError`.
template <Fractional T>
struct AdagradConfig {
  /// The step size, which the optimizer's `schedule` scales. It must not be negative.
  detail::Real<T> learning_rate = static_cast<detail::Real<T>>(0.01);
  /// Added to the square root in the denominator, for stability. It must not be negative.
  detail::Real<T> epsilon = static_cast<detail::Real<T>>(1e-7);
  /// The first value of the sum of squared gradients. It must not be negative.
  detail::Real<T> initial_accumulator = static_cast<detail::Real<T>>(0.1);
};

}  // namespace optim

namespace detail {

template <class T>
struct AdagradRule : optim::AdagradConfig<T> {
  using Config = optim::AdagradConfig<T>;
  using Config::learning_rate, Config::epsilon, Config::initial_accumulator;
  static constexpr const char* name = "Adagrad";
  static constexpr int slots = 1;

  void check(const optim::Require& require) const {
    require.not_negative("epsilon", epsilon);
    require.not_negative("initial_accumulator", initial_accumulator);
  }

  [[nodiscard]] std::array<Real<T>, slots> initial_slots() const { return {initial_accumulator}; }

  auto operator()(auto weight, auto grad, auto squares) const {
    const auto next_squares = squares + square(grad);
    return outputs(
        weight - learning_rate * grad / (sqrt(next_squares) + above_root_of_zero(epsilon)),
        next_squares);
  }
};

struct AdagradKernel : Signature<FractionalTypes, 1, 1> {
  template <class T, class R>
  static auto formula(const optim::Require& require, R lr, ApplyOptions /*options*/) {
    return checked_rule<AdagradRule<T>>(require, lr, R{0});
  }
};

}  // namespace detail

namespace optim {

/// Adagrad (Duchi, Hazan and Singer, 2011). PyTorch starts `squares` at 0, and the kernels have no
/// epsilon.
///
///     squares += g^2
///     weight -= learning_rate g / (sqrt(squares) + epsilon)
template <Fractional T>
struct Adagrad : RuleMinimizer<T, detail::AdagradRule<T>> {
  using Adagrad::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim

/// One step of `optim::Adagrad`, in place on the tensor `var` and its slots. It adds no epsilon.
///
///     apply_adagrad(var, accum, lr, grad, options = {})
inline constexpr detail::Apply<detail::AdagradKernel, Tensor> apply_adagrad{"apply_adagrad"};
/// `apply_adagrad` with the same arguments, where `var` and the slots are `Variable`s. They are
/// locked during the update.
inline constexpr detail::Apply<detail::AdagradKernel, Variable> resource_apply_adagrad{
    "resource_apply_adagrad"};
/// `apply_adagrad` on only the rows `indices` of tensors or `Variable`s. `grad` has one row for
/// each index, and the rows of equal indices are summed first.
///
///     sparse_apply_adagrad(var, accum, lr, grad, indices, options = {})
inline constexpr detail::SparseApply<detail::AdagradKernel> sparse_apply_adagrad{
    "sparse_apply_adagrad"};

}  // namespace tfdsl
