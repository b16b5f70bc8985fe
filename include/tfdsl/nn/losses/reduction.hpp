#pragma once

// What the losses of <tfdsl/layers.hpp> share. Their names, defaults and formulas are PyTorch's,
// and none broadcasts a prediction against its target.

#include "tfdsl/core/elementwise/lift.hpp"
#include "tfdsl/ops/broadcast.hpp"
#include "tfdsl/ops/reduce.hpp"

namespace tfdsl {

/// What a loss does with its terms: `l1_loss<Reduction::none>(a, b)` gives them all.
enum class Reduction {
  mean,  ///< It averages them.
  sum,   ///< It adds them.
  none,  ///< It gives each of them.
};

namespace detail {

template <Reduction Kind, class X>
auto reduced_loss(X terms) {
  if constexpr (Kind == Reduction::mean) return tfdsl::mean(terms);
  if constexpr (Kind == Reduction::sum) return tfdsl::sum(terms);
  if constexpr (Kind == Reduction::none) return terms;
}

template <class X>
void check_setting_fits([[maybe_unused]] const char* op, [[maybe_unused]] const X& setting,
                        [[maybe_unused]] const Extents& terms) {
  if constexpr (is_tensor<X>) {
    check_stretch(op, Access::value(setting).extents,
                  stretchable_axes(codes<typename X::shape_type>), terms);
  }
}

/// `Function` of each element. Each of `settings` is a number, or a tensor that stretches to them.
template <Reduction Kind, class Function, class Prediction, class Target, class... Settings>
auto elementwise_loss(const char* op, Prediction prediction, Target target, Settings... settings) {
  check_same_sizes(op, Access::value(prediction).extents, Access::value(target).extents);
  (check_setting_fits(op, settings, Access::value(target).extents), ...);
  return reduced_loss<Kind>(lift<Function>(op, prediction, target, settings...));
}

template <class X, class T, class S, class Device>
inline constexpr bool is_setting_for = std::is_arithmetic_v<X>;
template <class T, class Own, class S, class Device>
inline constexpr bool is_setting_for<Tensor<T, Own, Device>, T, S, Device> = stretches_to<Own, S>;

}  // namespace detail

/// A number, or a tensor of that dtype and device that broadcasts to `S`.
template <class X, class T, class S, class Device>
concept NumberOrBroadcastsTo = detail::is_setting_for<X, T, S, Device>;

}  // namespace tfdsl
