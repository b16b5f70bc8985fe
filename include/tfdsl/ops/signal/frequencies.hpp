#pragma once

// The frequencies of a transform's bins, and their order. `sizes...` is the length of the
// transform, if `Length` is named or dynamic.

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/extra_creation.hpp"
#include "tfdsl/ops/rearrange.hpp"
#include "tfdsl/ops/signal/fft.hpp"

namespace tfdsl {
namespace detail {

/// The first `count` bins. Those from `negative` on stand for negative frequencies.
template <class T, class Device>
Value<T, Device> frequencies(const char* op, Index length, double spacing, Index count,
                             Index negative) {
  check_length(op, length);
  if (!holds_finite(spacing) || spacing == 0) {
    fail<ValueError>("{}: the spacing must be finite and not 0, not {}", op, spacing);
  }
  return tabulated<T, Device>(op, extents_of(count), [&](Index bin) {
    return static_cast<double>(bin < negative ? bin : bin - length) /
           (static_cast<double>(length) * spacing);
  });
}

template <class T, class Device>
Value<T, Device> rolled_by_half(const char* op, Value<T, Device> x, Axes axes, Index way) {
  for (int axis = 0; axis < x.extents.rank; ++axis) {
    if (has_axis(axes, axis)) x = rolled(op, x, axis, way * (x.extents[axis] / 2));
  }
  return x;
}

}  // namespace detail

/// Of the bins of `fft`, for samples that are `spacing` apart.
template <OneOf<FloatTypes> T, auto Length, DeviceType Device = Cpu, IndexType... Sizes>
  requires Dimension<Length> && OneSizePerRunTimeDimension<Shape<Length>, sizeof...(Sizes)>
auto fftfreq(double spacing = 1, Sizes... sizes) {
  using namespace detail;
  const Index length = extents_for<Shape<Length>>(sizes...)[0];
  return Access::tensor<Normal<Shape<Length>>>(
      frequencies<T, Device>("fftfreq", length, spacing, length, length - length / 2));
}

/// Of the bins of `rfft`.
template <OneOf<FloatTypes> T, auto Length, DeviceType Device = Cpu, IndexType... Sizes>
  requires Dimension<Length> && OneSizePerRunTimeDimension<Shape<Length>, sizeof...(Sizes)>
auto rfftfreq(double spacing = 1, Sizes... sizes) {
  using namespace detail;
  const Index length = extents_for<Shape<Length>>(sizes...)[0];
  return Access::tensor<Resized<Shape<Length>, 0, halved_code(codes<Shape<Length>>[0])>>(
      frequencies<T, Device>("rfftfreq", length, spacing, length / 2 + 1, length));
}

/// Moves frequency 0 to the middle of the axes, or of all of them.
template <int... Axis, TensorType T, class S, class Device>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto fftshift(const Tensor<T, S, Device>& x) {
  using namespace detail;
  return Access::tensor<Normal<S>>(
      rolled_by_half("fftshift", Access::value(x), axes_of<S, Axis...>, 1));
}

/// Undoes `fftshift`: moves frequency 0 from the middle to the start of the given axes, or of all.
template <int... Axis, TensorType T, class S, class Device>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto ifftshift(const Tensor<T, S, Device>& x) {
  using namespace detail;
  return Access::tensor<Normal<S>>(
      rolled_by_half("ifftshift", Access::value(x), axes_of<S, Axis...>, -1));
}

}  // namespace tfdsl
