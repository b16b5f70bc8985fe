#pragma once

#include <cstdint>

#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/optim/rule_minimizer.hpp"

namespace tfdsl {
namespace optim {

template <Fractional T>
struct GradientDescentConfig {
  detail::Real<T> learning_rate = static_cast<detail::Real<T>>(0.01);
};

}  // namespace optim

namespace detail {

template <class T>
struct GradientDescentRule {
  using Config = optim::GradientDescentConfig<T>;
  static constexpr const char* name = "GradientDescent";
  static constexpr int slots = 0;

  static void check(const Config& config) {
    check_not_negative(name, "learning_rate", config.learning_rate);
  }

  GradientDescentRule(const Config& config, std::int64_t /*step*/) : rate(config.learning_rate) {}

  auto operator()(auto weight, auto grad) const { return outputs(weight - rate * grad); }

  Real<T> rate;
};

}  // namespace detail

namespace optim {

/// `weight -= learning_rate * gradient`.
template <Fractional T>
class GradientDescent : public detail::RuleMinimizer<T, detail::GradientDescentRule<T>> {
 public:
  using detail::RuleMinimizer<T, detail::GradientDescentRule<T>>::RuleMinimizer;
};

}  // namespace optim
}  // namespace tfdsl
