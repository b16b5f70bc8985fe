#pragma once

#include "tfdsl/core/broadcast.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/creation.hpp"

namespace tfdsl {
namespace detail {

template <class T, class Device>
Value<T, Device> stretched(const Value<T, Device>& x, const Extents& to) {
  return x.extents == to ? x : run(Broadcast<T, Device>{x.extents, to}, x);
}

inline void check_stretch(const Extents& from, Axes stretches, const Extents& to) {
  for (int axis = 0; axis < from.rank; ++axis) {
    if (from[axis] == to[axis + to.rank - from.rank]) continue;
    if (from[axis] == 1 && has_axis(stretches, axis)) continue;
    fail<ShapeError>("broadcast_to: {} does not stretch to {}{}", Sizes{from}, Sizes{to},
                     from[axis] == 1 ? " (a named size never does)" : "");
  }
}

}  // namespace detail

/// Matched from the last, each dimension of `x` is that of `To`, or a static or dynamic 1.
/// `sizes...` are the run-time dimensions of `To`.
template <ShapeType To, TensorType T, class From, class Device, IndexType... Sizes>
  requires BroadcastableTo<From, To> && OneSizePerRunTimeDimension<To, sizeof...(Sizes)>
auto broadcast_to(const Tensor<T, From, Device>& x, Sizes... sizes) {
  const auto& value = detail::Access::value(x);
  const detail::Extents to = detail::extents_for<To>(sizes...);
  detail::check_stretch(value.extents, detail::stretchable_axes(detail::codes<From>), to);
  return detail::Access::tensor<detail::Normal<To>>(detail::stretched(value, to));
}

}  // namespace tfdsl
