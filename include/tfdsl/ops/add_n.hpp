#pragma once

// Sums that stretch no size of 1.

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/cast.hpp"
#include "tfdsl/ops/checks.hpp"

namespace tfdsl {

/// The sum of tensors of one shape. float16 and bfloat16 accumulate in float.
template <OneOf<NumberTypes> T, class S, class Device, class... Ts, class... Shapes,
          class... Devices>
  requires OneOfs<TypeList<Ts...>, T> && (SameDevice<Device, Devices> && ...) &&
           AllShapesAgree<S, Shapes...>
auto add_n(const Tensor<T, S, Device>& first, const Tensor<Ts, Shapes, Devices>&... rest) {
  using namespace detail;
  using C = Compute<T>;
  (check_same_sizes("add_n", Access::value(first).extents, Access::value(rest).extents), ...);
  auto total = cast_value<C>(Access::value(first));
  ((total = mapped<formula::Add>("add_n", total, cast_value<C>(Access::value(rest)))), ...);
  return Access::tensor<typename Common<S, Shapes...>::type>(cast_value<Canonical<T>>(total));
}

/// Adds one value for each position of the last axis.
template <OneOf<NumberTypes> T, class S, class Device, class U, class Bias, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && OneValuePerChannel<S, Bias>
auto bias_add(const Tensor<T, S, Device>& x, const Tensor<U, Bias, Other>& bias) {
  using namespace detail;
  check_channels("bias_add", Access::value(x).extents, "bias", Access::value(bias).extents);
  return Access::tensor<Normal<S>>(
      mapped<formula::Add>("bias_add", Access::value(x), Access::value(bias)));
}

}  // namespace tfdsl
