#pragma once

#include <cstdint>

#include "tfdsl/optim/adamw.hpp"
#include "tfdsl/optim/gradients.hpp"

namespace tfdsl {
namespace optim {

/// The settings of `Lamb`, for weights of the dtype `T`. A value out of range is a `ValueError`.
template <OneOf<FloatTypes> T>
struct LambConfig {
  /// The step size, which the optimizer's `schedule` scales. It must not be negative.
  detail::Real<T> learning_rate = static_cast<detail::Real<T>>(0.001);
  /// The decay rate of the moving average of the gradients, in [0, 1).
  detail::Real<T> beta1 = static_cast<detail::Real<T>>(0.9);
  /// The decay rate of the moving average of the squared gradients, in [0, 1).
  detail::Real<T> beta2 = static_cast<detail::Real<T>>(0.999);
  /// Added to the square root in the denominator, for stability. It must not be negative.
  detail::Real<T> epsilon = static_cast<detail::Real<T>>(1e-6);
  /// `weight_decay * weight` is added to Adam's direction before that is rescaled by the ratio of
  /// the norms. It must not be negative.
  detail::Real<T> weight_decay = 0;
};

}  // namespace optim

namespace detail {

template <class T>
struct LambRule : optim::LambConfig<T>, OnWholeTensors {
  using Config = optim::LambConfig<T>;
  using Config::learning_rate, Config::epsilon, Config::beta1, Config::beta2, Config::weight_decay;
  static constexpr const char* name = "Lamb";
  static constexpr int slots = 2;

  void check(const optim::Require& require) const {
    check_adam(require, *this);
    require.not_negative("weight_decay", weight_decay);
  }

  template <class C, class Device, class V = Value<C, Device>>
  V next(std::int64_t step, const Value<C, Device>& weight, const V& grad, V* moments) const {
    // From a weight of zero and at a rate of 1, Adam's step is the opposite of its direction.
    const AdamStep<C> adam(optim::AdamWConfig<C>{1, beta1, beta2, epsilon}, step);
    const V direction =
        blended(name, weight, weight_decay,
                updated_aside<2>(adam, V::filled(name, weight.extents, 0), grad, moments), -1);
    const auto trust = [](auto size, auto length) {
      using formula::call, formula::one, formula::Sqrt, formula::zero;
      return select(zero < size && zero < length, call<Sqrt>(size) / call<Sqrt>(length), one);
    };
    const auto ratio =
        map_untaped<double, Device>(name, trust, sum_of_squares(weight), sum_of_squares(direction));
    const auto descend = [](auto from, auto along, auto rate, auto by) {
      return from - along * (rate * by);
    };
    return map_untaped<C, Device>(name, descend, weight, direction, number_in<C>(learning_rate),
                                  converted<C>(ratio));
  }
};

}  // namespace detail

namespace optim {

/// LAMB (You and others, 2020), as Optax has it. With `u` for `AdamW`'s step at a rate of 1, each
/// tensor moves by `learning_rate |weight| / |u| * u`, or by `learning_rate u` if either norm is 0.
template <OneOf<FloatTypes> T>
struct Lamb : RuleMinimizer<T, detail::LambRule<T>> {
  using Lamb::RuleMinimizer::RuleMinimizer;
};

}  // namespace optim
}  // namespace tfdsl
