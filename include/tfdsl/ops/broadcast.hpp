#pragma once

#include "tfdsl/core/tape/broadcast.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/creation.hpp"
#include "tfdsl/ops/reshape.hpp"

namespace tfdsl {
namespace detail {

template <class T, class Device>
Value<T, Device> tiled(const Value<T, Device>& x, int axis, Index count) {
  if (count < 0) fail<ValueError>("tile: the count is negative: {}", count);
  const Extents& sizes = x.extents;
  const Extents to =
      extents_of(sizes.count(0, axis), count, sizes[axis], sizes.count(axis + 1, sizes.rank));
  checked_count("tile", to);
  return reshaped(run(Broadcast<T, Device>{to.with(1, 1), to}, x),
                  sizes.with(axis, count * sizes[axis]));
}

inline void check_stretch(const char* op, const Extents& from, Axes stretches, const Extents& to) {
  for (int axis = 0; axis < from.rank; ++axis) {
    if (from[axis] == to[axis + to.rank - from.rank]) continue;
    if (from[axis] == 1 && has_axis(stretches, axis)) continue;
    fail<ShapeError>("{}: {} does not stretch to {}{}", op, Sizes{from}, Sizes{to},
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
  detail::check_stretch("broadcast_to", value.extents,
                        detail::stretchable_axes(detail::codes<From>), to);
  return detail::Access::tensor<detail::Normal<To>>(detail::stretched(value, to));
}

/// `count` copies of `x` joined along `Axis`, which becomes `dynamic`.
template <int Axis, TensorType T, class S, class Device>
  requires AxisInRange<S, Axis>
auto tile(const Tensor<T, S, Device>& x, IndexType auto count) {
  using namespace detail;
  return Access::tensor<Resized<S, Axis, dynamic_code>>(
      tiled(Access::value(x), wrap_axis(Axis, S::rank), to_index(count)));
}

/// The same, but a static size stays static.
template <int Axis, Index Count, TensorType T, class S, class Device>
  requires AxisInRange<S, Axis> && (Count >= 0)
auto tile(const Tensor<T, S, Device>& x) {
  using namespace detail;
  return Access::tensor<Resized<S, Axis, scaled_code(code_at<S, Axis>, Count)>>(
      tiled(Access::value(x), wrap_axis(Axis, S::rank), Count));
}

}  // namespace tfdsl
