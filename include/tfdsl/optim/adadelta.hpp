#pragma once

#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/math.hpp"
#include "tfdsl/optim/apply.hpp"

namespace tfdsl {
namespace optim {

template <Fractional T>
struct AdadeltaConfig {
  detail::Real<T> learning_rate = 1;
  detail::Real<T> rho = static_cast<detail::Real<T>>(0.95);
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

/// (var, accum, accum_update, lr, rho, epsilon, grad)
inline constexpr detail::Apply<detail::AdadeltaKernel, Tensor> apply_adadelta{"apply_adadelta"};
inline constexpr detail::Apply<detail::AdadeltaKernel, Variable> resource_apply_adadelta{
    "resource_apply_adadelta"};
inline constexpr detail::SparseApply<detail::AdadeltaKernel> sparse_apply_adadelta{
    "sparse_apply_adadelta"};

}  // namespace tfdsl
