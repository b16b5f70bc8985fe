#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "tfdsl/ops/matmul.hpp"
#include "tfdsl/ops/transpose.hpp"
#include "tfdsl/optim/adamw.hpp"
#include "tfdsl/optim/gradients.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `Muon`, whose description has the equations. A value out of range is a
/// `ValueError`.
template <OneOf<FloatTypes> T>
struct MuonConfig {
  /// The step size, which the optimizer's `schedule` scales. It must not be negative.
  detail::Real<T> learning_rate = static_cast<detail::Real<T>>(0.02);
  /// The decay rate of the moving average of a matrix's gradients, in [0, 1).
  detail::Real<T> momentum = static_cast<detail::Real<T>>(0.95);
  /// Decoupled weight decay: each step also subtracts `learning_rate * weight_decay * weight`.
  detail::Real<T> weight_decay = 0;
  /// Whether to use Nesterov momentum, which looks one step ahead.
  bool nesterov = true;
  /// Make it false, with `per_field`, for the matrices of embeddings and output layers.
  bool orthogonalize = true;
  /// For the tensors that are not orthogonalized. Their rate is this times `learning_rate`.
  detail::Real<T> adam_rate_ratio = static_cast<detail::Real<T>>(0.05);
  /// `AdamW`'s `beta1`, in [0, 1), for the tensors that are not orthogonalized.
  detail::Real<T> beta1 = static_cast<detail::Real<T>>(0.9);
  /// `AdamW`'s `beta2`, in [0, 1), for the tensors that are not orthogonalized.
  detail::Real<T> beta2 = static_cast<detail::Real<T>>(0.999);
  /// Added to the norm by which a matrix is divided before it is orthogonalized. For other tensors
  /// it is `AdamW`'s `epsilon`.
  detail::Real<T> epsilon = static_cast<detail::Real<T>>(1e-8);
};

}  // namespace optim

namespace detail {

/// About `u * transpose(v)`, if `x` is `u * s * transpose(v)`: five steps of a quintic
/// Newton-Schulz iteration, which leave the singular values between 0.7 and 1.2.
template <class T, class Device, class V = Value<T, Device>>
V orthogonalized(const Value<T, Device>& matrix, double epsilon) {
  const auto inverse_norm = [](auto squares, auto least) {
    return formula::one / (formula::call<formula::Sqrt>(squares) + least);
  };
  const Extents order = matrix.extents[0] > matrix.extents[1] ? extents_of(1, 0) : extents_of(0, 1);
  V x = scaled(
      "Muon", transposed(matrix, order),
      map_untaped<double, Device>("Muon", inverse_norm, sum_of_squares(matrix),
                                  formula::number(above_root_of_zero(static_cast<T>(epsilon)))));
  for (int i = 0; i < 5; ++i) {
    const V gram = product(x, transposed(x, extents_of(1, 0)));
    x = blended("Muon", x, 3.4445,
                product(blended("Muon", gram, -4.775, product(gram, gram), 2.0315), x), 1);
  }
  return transposed(x, order);
}

template <class T>
struct MuonRule : optim::MuonConfig<T>, OnWholeTensors {
  using Config = optim::MuonConfig<T>;
  using Config::learning_rate, Config::epsilon, Config::momentum, Config::nesterov, Config::beta1,
      Config::beta2, Config::weight_decay, Config::orthogonalize;
  static constexpr const char* name = "Muon";
  static constexpr int slots = 2;

  void check(const optim::Require& require) const {
    check_adam(require, *this);
    require.decay_rate("momentum", momentum);
    require.not_negative("weight_decay", weight_decay);
    require.not_negative("adam_rate_ratio", this->adam_rate_ratio);
  }

  template <class V>
  V next(std::int64_t step, const V& weight, const V& grad, V* moments) const {
    if (!orthogonalize || weight.extents.rank != 2 || weight.extents.count() == 0) {
      const AdamWRule<typename V::Element> adam{
          {learning_rate * this->adam_rate_ratio, beta1, beta2, epsilon, weight_decay}};
      return updated_aside<2>(adam.at_step(step), weight, grad, moments);
    }
    const auto unbiased = [&](std::int64_t count) { return 1 / (1 - std::pow(momentum, count)); };
    const V& m = moments[0] = blended(name, moments[0], momentum, grad, 1 - momentum);
    const V ahead = nesterov ? blended(name, m, momentum * unbiased(step + 1), grad,
                                       (1 - momentum) * unbiased(step))
                             : scaled(name, m, unbiased(step));
    const double aspect =
        static_cast<double>(weight.extents[1]) / static_cast<double>(weight.extents[0]);
    return blended(name, weight, 1 - learning_rate * weight_decay, orthogonalized(ahead, epsilon),
                   -learning_rate * std::sqrt(std::max(aspect, 1.0)));
  }
};

}  // namespace detail

namespace optim {

/// Muon (Jordan and others, 2024), as Optax has it for a matrix of [inputs, outputs]:
///
///     m = momentum m + (1 - momentum) g
///     direction = sqrt(max(outputs / inputs, 1)) orthogonalized(m)
///     weight -= learning_rate (direction + weight_decay weight)
///
/// Other tensors take `AdamW`'s step. PyTorch orthogonalizes in bfloat16, and corrects no bias.
template <OneOf<FloatTypes> T>
struct Muon : RuleMinimizer<T, detail::MuonRule<T>> {
  using Muon::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim
}  // namespace tfdsl
