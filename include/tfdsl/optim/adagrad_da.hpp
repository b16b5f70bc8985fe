#pragma once

#include <array>

#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/math.hpp"
#include "tfdsl/optim/apply.hpp"
#include "tfdsl/optim/proximal_gradient_descent.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `AdagradDA`, whose description has the equations. A value out of range is a
/// `ValueError`.
template <OneOf<FloatTypes> T>
struct AdagradDAConfig {
  /// Scales the weights themselves rather than their steps, so do not give it a decaying schedule.
  /// It must not be negative.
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
struct AdagradDARule : optim::AdagradDAConfig<T> {
  using Config = optim::AdagradDAConfig<T>;
  using Config::learning_rate, Config::initial_accumulator, Config::l1, Config::l2;
  static constexpr const char* name = "AdagradDA";
  static constexpr int slots = 2;

  void check(const optim::Require& require) const {
    require.not_negative("l1", l1);
    require.not_negative("l2", l2);
    require.positive("initial_accumulator", initial_accumulator);
  }

  [[nodiscard]] std::array<Real<T>, slots> initial_slots() const {
    return {0, initial_accumulator};
  }

  [[nodiscard]] auto at_step(auto step) const {
    const auto t = static_cast<Real<T>>(step);
    return [*this, t](auto /*weight*/, auto grad, auto sums, auto squares) {
      const auto next_sums = sums + grad;
      const auto next_squares = squares + square(grad);
      return outputs(-learning_rate * shrunk(next_sums, l1 * t) /
                         (above_root_of_zero(l2 * t * learning_rate) + sqrt(next_squares)),
                     next_sums, next_squares);
    };
  }
};

struct AdagradDAKernel : Signature<FloatTypes, 2, 0, 4> {
  template <class T, class R>
  static auto formula(const optim::Require& require, R lr, R l1, R l2, R global_step,
                      ApplyOptions /*options*/) {
    require.not_negative("global_step", global_step);
    return checked_rule<AdagradDARule<T>>(require, lr, l1, l2).at_step(global_step);
  }
};

}  // namespace detail

namespace optim {

/// Adagrad by dual averaging (Duchi, Hazan and Singer, 2011), for sparse linear models. The first
/// step discards the initial weights. At step t:
///
///     sums += g
///     squares += g^2
///     rate = learning_rate / (l2 t learning_rate + sqrt(squares))
///     weight = -rate sign(sums) max(|sums| - l1 t, 0)
template <OneOf<FloatTypes> T>
struct AdagradDA : RuleMinimizer<T, detail::AdagradDARule<T>> {
  using AdagradDA::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim

/// One step of `optim::AdagradDA`, in place on the tensor `var` and its slots.
///
///     apply_adagrad_da(var, gradient_accumulator, gradient_squared_accumulator, grad, lr, l1, l2,
///                      global_step, options = {})
inline constexpr detail::Apply<detail::AdagradDAKernel, Tensor> apply_adagrad_da{
    "apply_adagrad_da"};
/// `apply_adagrad_da` with the same arguments, where `var` and the slots are `Variable`s. They are
/// locked during the update.
inline constexpr detail::Apply<detail::AdagradDAKernel, Variable> resource_apply_adagrad_da{
    "resource_apply_adagrad_da"};
/// `apply_adagrad_da` on only the rows `indices` of tensors or `Variable`s. `grad` has one row for
/// each index, and the rows of equal indices are summed first.
///
///     sparse_apply_adagrad_da(var, gradient_accumulator, gradient_squared_accumulator, grad,
///                             indices, lr, l1, l2, global_step, options = {})
inline constexpr detail::SparseApply<detail::AdagradDAKernel> sparse_apply_adagrad_da{
    "sparse_apply_adagrad_da"};

}  // namespace tfdsl
