#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <numbers>
#include <type_traits>
#include <utility>

#include "tfdsl/optim/settings.hpp"
#include "tfdsl/storage/shared.hpp"

namespace tfdsl::optim {

/// A factor for each step, given the number of steps before it. It holds any such function, and
/// copies share that. By default it is always 1.
class Schedule {
 public:
  // Left to deduce `noexcept` within a config's defaults, g++ 12 crashes.
  Schedule() noexcept = default;

  template <class F>
    requires(!std::same_as<F, Schedule>) && std::is_invocable_r_v<double, const F&, std::int64_t>
  Schedule(F f) : function_(detail::make_pooled<Holder<F>, Function>(std::move(f))) {}

  /// The factor after `step` steps, so the first step asks for `step` 0.
  double operator()(std::int64_t step) const {
    return function_ ? function_->call(*function_, step) : 1;
  }

 private:
  struct Function : detail::Counted {
    double (*call)(const Function&, std::int64_t) = nullptr;
  };

  template <class F>
  struct Holder : Function {
    explicit Holder(F given) : f(std::move(given)) {
      call = [](const Function& self, std::int64_t step) -> double {
        return static_cast<const Holder&>(self).f(step);
      };
    }
    F f;
  };

  detail::Shared<Function> function_;
};

}  // namespace tfdsl::optim

namespace tfdsl::detail {

/// `curve(x)`, where `x` is the step over `steps`.
template <class Curve>
optim::Schedule over_steps(const char* name, std::int64_t steps, double setting, Curve curve) {
  const optim::Require require(name);
  require.positive("the number of steps", static_cast<double>(steps));
  require.not_negative("its factor", setting);
  return [=](std::int64_t step) {
    return curve(static_cast<double>(step) / static_cast<double>(steps));
  };
}

inline double half_cosine(double x) { return (1 + std::cos(std::numbers::pi * x)) / 2; }

}  // namespace tfdsl::detail

namespace tfdsl::optim::schedules {

/// The same `factor` at every step. A negative one is a `ValueError`.
inline Schedule constant(double factor = 1) {
  return detail::over_steps("schedules::constant", 1, factor, [=](double /*x*/) { return factor; });
}

/// Multiplied by `factor` after every `steps` steps.
inline Schedule step(std::int64_t steps, double factor) {
  return detail::over_steps("schedules::step", steps, factor,
                            [=](double x) { return std::pow(factor, std::floor(x)); });
}

/// `factor^(step / steps)`: the smooth form of `step`.
inline Schedule exponential(std::int64_t steps, double factor) {
  return detail::over_steps("schedules::exponential", steps, factor,
                            [=](double x) { return std::pow(factor, x); });
}

/// From 1 to `last` over `steps` steps, and then `last`.
inline Schedule linear(std::int64_t steps, double last = 0) {
  return detail::over_steps("schedules::linear", steps, last,
                            [=](double x) { return std::lerp(1.0, last, std::min(x, 1.0)); });
}

/// From 1 to `last` along half a cosine over `steps` steps, and then `last`.
inline Schedule cosine(std::int64_t steps, double last = 0) {
  return detail::over_steps("schedules::cosine", steps, last, [=](double x) {
    return std::lerp(last, 1.0, detail::half_cosine(std::min(x, 1.0)));
  });
}

/// `cosine`, which starts again at 1 after every `steps` steps.
inline Schedule restarts(std::int64_t steps, double last = 0) {
  return detail::over_steps("schedules::restarts", steps, last, [=](double x) {
    return std::lerp(last, 1.0, detail::half_cosine(x - std::floor(x)));
  });
}

/// Rises from `1 / steps` to 1, and then follows `after` from its start.
inline Schedule warm_up(std::int64_t steps, Schedule after = {}) {
  Require("schedules::warm_up").not_negative("the number of steps", static_cast<double>(steps));
  return [steps, after = std::move(after)](std::int64_t taken) {
    return taken < steps ? static_cast<double>(taken + 1) / static_cast<double>(steps)
                         : after(taken - steps);
  };
}

}  // namespace tfdsl::optim::schedules
