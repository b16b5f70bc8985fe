#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tuple>
#include <utility>

#include "tfdsl/optim/gradients.hpp"
#include "tfdsl/optim/minimize.hpp"

namespace tfdsl {
namespace detail {

/// Passes a value on, and multiplies its gradient.
template <class T, class Device>
struct ScaleGradient {
  using V = Value<T, Device>;
  static constexpr const char* name = "LossScale";
  static constexpr Keeps keeps{};

  double factor;

  static V forward(const V& x) { return {x.detached()}; }
  void backward(Backward& pass) const { pass.give(0, scaled(name, V{pass.gradient()}, factor)); }
};

template <class T, class Device>
void scale_gradient_of(Value<T, Device>& loss, double factor) {
  loss = run(ScaleGradient<T, Device>{factor}, loss);
}

}  // namespace detail

namespace optim {

/// Where the scale of a `LossScale` starts, and how fast it grows.
struct LossScaleConfig {
  /// The scale of the first step, in [1, 2^64].
  double initial = 32768;
  /// After this many steps in a row with finite gradients, the scale doubles.
  int growth_interval = 2000;
};

/// Keeps small gradients from vanishing in float16 (Micikevicius and others, 2018). The backward
/// pass starts from the scale and not from 1, and the gradients are then divided by it. If they are
/// not finite, the step is skipped and the scale is halved.
class LossScale {
 public:
  LossScale() = default;

  explicit LossScale(LossScaleConfig config)
      : scale_(config.initial), growth_interval_(config.growth_interval) {
    const Require require(name);
    require.that(scale_ >= 1 && scale_ <= largest, "initial", "in [1, 2^64]", scale_);
    require.positive("growth_interval", static_cast<double>(growth_interval_));
  }

  /// As `minimize_with`. Gradients that are not finite at a scale of 1 are a `ValueError`.
  template <class Optimizer, class F, TrainableBy<Optimizer> M>
  auto minimize(Optimizer&& optimizer, F&& loss, M&& model, MinimizeOptions options = {}) {
    const auto scaled_loss = [&](const auto& copy) {
      auto value = loss(copy);
      detail::scale_gradient_of(detail::loss_in(value), scale_);
      return value;
    };
    const auto unscaled_step = [&](auto& trained, const Gradients<M>& gradients) {
      if (!detail::Replicas::everywhere(optimizer, all_finite(gradients))) return skip();
      const auto unscale = [&](const auto& values) {
        return detail::scaled(name, values, 1 / scale_);
      };
      const StepOutcome outcome =
          detail::take_step(optimizer, trained, detail::map_gradients(name, gradients, unscale));
      count_finite_step();
      return outcome;
    };
    using Step = detail::AroundMinimizer<Optimizer, std::remove_const_t<decltype(unscaled_step)>>;
    return minimize_with(Step{unscaled_step, optimizer}, scaled_loss, std::forward<M>(model),
                         options);
  }

  /// The factor by which the next step will scale the gradient of the loss, in [1, 2^64].
  [[nodiscard]] double scale() const { return scale_; }
  /// How many steps in total were skipped because their gradients were not finite.
  [[nodiscard]] std::int64_t skipped_count() const { return skipped_; }

 private:
  static constexpr const char* name = "LossScale";
  static constexpr double largest = 0x1p64;

  friend struct detail::Access;

  void archive(auto& to) {
    to.kind(name);
    if (const auto scale = to.number("scale", scale_);
        scale && (!detail::holds_finite(*scale) || *scale < 1 || *scale > largest)) {
      detail::fail<FormatError>("load: the loss scale is {}, which is outside [1, 2^64]", *scale);
    }
    to.count("in_a_row", in_a_row_);
    to.count("skipped_count", skipped_);
  }

  StepOutcome skip() {
    if (scale_ == 1)
      detail::fail<ValueError>("{}: the gradients are not finite even at a scale of 1", name);
    scale_ = std::max(scale_ / 2, 1.0);
    in_a_row_ = 0;
    ++skipped_;
    return StepOutcome::skipped;
  }

  void count_finite_step() {
    if (++in_a_row_ < growth_interval_) return;
    scale_ = std::min(2 * scale_, largest);
    in_a_row_ = 0;
  }

  double scale_ = LossScaleConfig().initial;
  std::int64_t growth_interval_ = LossScaleConfig().growth_interval;
  std::int64_t in_a_row_ = 0;
  std::int64_t skipped_ = 0;
};

}  // namespace optim
}  // namespace tfdsl
