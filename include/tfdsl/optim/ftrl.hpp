#pragma once

#include <algorithm>
#include <array>

#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/compare.hpp"
#include "tfdsl/ops/math.hpp"
#include "tfdsl/optim/apply.hpp"
#include "tfdsl/optim/proximal_gradient_descent.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `Ftrl`, whose description has the equations. A value out of range is a
/// `ValueError`.
template <OneOf<FloatTypes> T>
struct FtrlConfig {
  /// Scales the weights themselves rather than their steps, so do not give it a decaying schedule.
  /// It must be positive.
  detail::Real<T> learning_rate = static_cast<detail::Real<T>>(0.001);
  /// The strength of the L1 penalty, which makes small weights exactly 0. It must not be negative.
  detail::Real<T> l1 = 0;
  /// The strength of the L2 penalty. As in TensorFlow, `2 * l2` is added to the denominator. It
  /// must not be negative.
  detail::Real<T> l2 = 0;
  /// Adds `2 * l2_shrinkage * weight` to the gradient in the `linear` slot, but not in the sum of
  /// squares. It must not be negative.
  detail::Real<T> l2_shrinkage = 0;
  /// Each weight's rate is proportional to its sum of squared gradients to this power, so 0 gives a
  /// fixed rate. It must not be positive.
  detail::Real<T> learning_rate_power = -0.5;
  /// The first value of the sum of squared gradients. It must not be negative.
  detail::Real<T> initial_accumulator = static_cast<detail::Real<T>>(0.1);
};

/// The settings of `FtrlV2`, which are the same as those of `Ftrl`.
template <OneOf<FloatTypes> T>
using FtrlV2Config = FtrlConfig<T>;

}  // namespace optim

namespace detail {

template <class T>
struct FtrlRule : optim::FtrlConfig<T> {
  using Config = optim::FtrlConfig<T>;
  using Config::learning_rate, Config::initial_accumulator, Config::l1, Config::l2,
      Config::l2_shrinkage, Config::learning_rate_power;
  static constexpr const char* name = "Ftrl";
  static constexpr int slots = 2;
  static constexpr bool needs_positive_rate = true;

  void check(const optim::Require& require) const {
    require.positive("learning_rate", learning_rate);
    require.not_negative("l1", l1);
    require.not_negative("l2", l2);
    require.not_negative("l2_shrinkage", l2_shrinkage);
    require.that(learning_rate_power <= 0, "learning_rate_power", "finite and not positive",
                 learning_rate_power);
    require.not_negative("initial_accumulator", initial_accumulator);
  }

  [[nodiscard]] std::array<Real<T>, slots> initial_slots() const {
    return {initial_accumulator, 0};
  }

  /// The usual power is a square root, which is many times faster.
  void choose(const auto& use) const {
    if (2 * learning_rate_power == -1) return use(with_square_root());
    use(with_root([this](auto x) { return pow(x, -learning_rate_power); }));
  }

  [[nodiscard]] auto with_root(auto root) const {
    return [this, root](auto weight, auto grad, auto squares, auto linear) {
      const auto next_squares = squares + square(grad);
      const auto growth = (root(next_squares) - root(squares)) * (1 / learning_rate);
      const auto next_linear = linear + grad + (2 * l2_shrinkage - growth) * weight;
      const auto quadratic = root(next_squares) * (1 / learning_rate) +
                             std::max(2 * l2, above_root_of_zero(Real<T>{0}) / learning_rate);
      return outputs(where(abs(next_linear) <= l1, 0, -shrunk(next_linear, l1) / quadratic),
                     next_squares, next_linear);
    };
  }

  [[nodiscard]] auto with_square_root() const {
    return with_root([](auto x) { return sqrt(x); });
  }
};

template <class T>
struct FtrlV2Rule : FtrlRule<T> {
  static constexpr const char* name = "FtrlV2";
};

struct FtrlKernel : Signature<FloatTypes, 2, 0, 4> {
  template <class T, class R>
  static auto formula(const optim::Require& require, R lr, R l1, R l2, R lr_power,
                      ApplyOptions /*options*/) {
    return checked_rule<FtrlRule<T>>(require, lr, l1, l2, R{0}, lr_power);
  }
};

struct FtrlV2Kernel : Signature<FloatTypes, 2, 0, 5> {
  template <class T, class R>
  static auto formula(const optim::Require& require, R lr, R l1, R l2, R l2_shrinkage, R lr_power,
                      ApplyOptions /*options*/) {
    return checked_rule<FtrlRule<T>>(require, lr, l1, l2, l2_shrinkage, lr_power);
  }
};

}  // namespace detail

namespace optim {

/// FTRL-Proximal (McMahan and others, 2013), where `root(x)` is `x^-learning_rate_power`. As in
/// TensorFlow, `l2` counts twice. Each step computes the weights anew from the slots, so pretrained
/// weights are not kept.
///
///     growth = (root(squares + g^2) - root(squares)) / learning_rate
///     linear += g + (2 l2_shrinkage - growth) weight
///     squares += g^2
///     weight = -sign(linear) max(|linear| - l1, 0) / (root(squares) / learning_rate + 2 l2)
template <OneOf<FloatTypes> T>
struct Ftrl : RuleMinimizer<T, detail::FtrlRule<T>> {
  using Ftrl::RuleMinimizer::RuleMinimizer;
};

/// TensorFlow's name for `Ftrl` with an `l2_shrinkage`.
template <OneOf<FloatTypes> T>
struct FtrlV2 : RuleMinimizer<T, detail::FtrlV2Rule<T>> {
  using FtrlV2::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim

/// One step of `optim::Ftrl`, in place on the tensor `var` and its slots.
///
///     apply_ftrl(var, accum, linear, grad, lr, l1, l2, lr_power, options = {})
inline constexpr detail::Apply<detail::FtrlKernel, Tensor> apply_ftrl{"apply_ftrl"};
/// `apply_ftrl` with the same arguments, where `var` and the slots are `Variable`s. They are locked
/// during the update.
inline constexpr detail::Apply<detail::FtrlKernel, Variable> resource_apply_ftrl{
    "resource_apply_ftrl"};
/// `apply_ftrl` on only the rows `indices` of tensors or `Variable`s. `grad` has one row for each
/// index, and the rows of equal indices are summed first.
///
///     sparse_apply_ftrl(var, accum, linear, grad, indices, lr, l1, l2, lr_power, options = {})
inline constexpr detail::SparseApply<detail::FtrlKernel> sparse_apply_ftrl{"sparse_apply_ftrl"};

/// One step of `optim::FtrlV2`, in place on the tensor `var` and its slots.
///
///     apply_ftrl_v2(var, accum, linear, grad, lr, l1, l2, l2_shrinkage, lr_power, options = {})
inline constexpr detail::Apply<detail::FtrlV2Kernel, Tensor> apply_ftrl_v2{"apply_ftrl_v2"};
/// `apply_ftrl_v2` with the same arguments, where `var` and the slots are `Variable`s. They are
/// locked during the update.
inline constexpr detail::Apply<detail::FtrlV2Kernel, Variable> resource_apply_ftrl_v2{
    "resource_apply_ftrl_v2"};
/// `apply_ftrl_v2` on only the rows `indices` of tensors or `Variable`s. `grad` has one row for
/// each index, and the rows of equal indices are summed first.
///
///     sparse_apply_ftrl_v2(var, accum, linear, grad, indices, lr, l1, l2, l2_shrinkage, lr_power,
///                          options = {})
inline constexpr detail::SparseApply<detail::FtrlV2Kernel> sparse_apply_ftrl_v2{
    "sparse_apply_ftrl_v2"};

}  // namespace tfdsl
