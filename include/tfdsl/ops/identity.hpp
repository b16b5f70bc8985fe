#pragma once

#include "tfdsl/core/tensor.hpp"

namespace tfdsl {

/// Returns `x` without copying its elements. Gradients flow through it unchanged.
template <TensorType T, class S, class Device>
auto identity(Tensor<T, S, Device> x) {
  return detail::Access::tensor<detail::Normal<S>>(detail::Access::take(x));
}

/// The same elements as a constant, to every `grad` around it.
template <TensorType T, class S, class Device>
auto stop_gradient(Tensor<T, S, Device> x) {
  auto value = detail::Access::take(x);
  value.node = {};
  return detail::Access::tensor<detail::Normal<S>>(std::move(value));
}

}  // namespace tfdsl
