#pragma once

#include <cmath>
#include <cstdint>

#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/math.hpp"
#include "tfdsl/optim/rule_minimizer.hpp"

namespace tfdsl {
namespace optim {

template <OneOfAdamDataTypes T>
  requires Fractional<T>
struct AdamConfig {
  using Real = detail::Real<T>;
  Real learning_rate = static_cast<Real>(0.001);
  Real beta1 = static_cast<Real>(0.9);
  Real beta2 = static_cast<Real>(0.999);
  Real epsilon = static_cast<Real>(1e-8);
};

}  // namespace optim

namespace detail {

template <class T>
struct AdamRule : optim::AdamConfig<T> {
  using Config = optim::AdamConfig<T>;
  using Config::beta1, Config::beta2, Config::epsilon, Config::learning_rate;
  static constexpr const char* name = "Adam";
  static constexpr int slots = 2;

  static void check(const Config& config) {
    check_not_negative(name, "learning_rate", config.learning_rate);
    check_decay_rate(name, "beta1", config.beta1);
    check_decay_rate(name, "beta2", config.beta2);
    check_not_negative(name, "epsilon", config.epsilon);
  }

  AdamRule(const Config& config, std::int64_t step)
      : Config(config),
        corrected_rate(static_cast<Real<T>>(learning_rate * std::sqrt(1 - std::pow(beta2, step)) /
                                            (1 - std::pow(beta1, step)))) {}

  auto operator()(auto weight, auto grad, auto m, auto v) const {
    const auto next_m = beta1 * m + (1 - beta1) * grad;
    const auto next_v = beta2 * v + (1 - beta2) * square(grad);
    return outputs(weight - corrected_rate * next_m / (sqrt(next_v) + epsilon), next_m, next_v);
  }

  Real<T> corrected_rate;
};

}  // namespace detail

namespace optim {

/// Adam (Kingma and Ba, 2015). At step t:
///
///     m = beta1 m + (1 - beta1) g
///     v = beta2 v + (1 - beta2) g^2
///     weight -= learning_rate sqrt(1 - beta2^t) / (1 - beta1^t) * m / (sqrt(v) + epsilon)
///
/// That is TensorFlow's epsilon. PyTorch adds it after correcting `v`, where it counts for less in
/// the first steps.
template <OneOfAdamDataTypes T>
  requires Fractional<T>
class Adam : public detail::RuleMinimizer<T, detail::AdamRule<T>> {
 public:
  using detail::RuleMinimizer<T, detail::AdamRule<T>>::RuleMinimizer;
};

}  // namespace optim
}  // namespace tfdsl
