#pragma once

#include <type_traits>

#include "tfdsl/core/elementwise.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/cast.hpp"
#include "tfdsl/ops/creation.hpp"
#include "tfdsl/ops/gather.hpp"

namespace tfdsl {

/// Which points of two images of different sizes coincide.
enum class Alignment {
  /// Their outer edges: `tf.image.resize`, and PyTorch's default.
  edges,
  /// The centres of their corner pixels: `align_corners`.
  corners,
  /// The centres of their first pixels: the default of TensorFlow's raw ResizeBilinear.
  origin,
};

namespace detail {

/// Linear interpolation along one axis.
template <class T, class Device>
Value<T, Device> resampled(const Value<T, Device>& x, int axis, Index size, Alignment alignment) {
  using formula::Number;
  constexpr const char* name = "resize_bilinear";
  const Index from = x.extents[axis];
  if (from < 1 || size < 1) {
    fail<ShapeError>("{}: cannot resize axis {} of {} to {}", name, axis, Sizes{x.extents}, size);
  }
  checked_count(name, x.extents.with(axis, size));
  if (from == size) return x;
  const Index gaps = alignment == Alignment::corners && size > 1 ? 1 : 0;
  const double step = static_cast<double>(from - gaps) / static_cast<double>(size - gaps);
  const double start = alignment == Alignment::edges ? (step - 1) / 2 : 0;
  const auto places = mapped<formula::Clip>(
      name, Value<double, Device>::counting(name, extents_of(size), start, step), Number<double>{0},
      Number<double>{static_cast<double>(from - 1)});
  const auto below = mapped<formula::Floor>(name, places);
  const auto weights = converted<T>(mapped<formula::Subtract>(name, places, below));
  const auto at = [&](const Value<double, Device>& positions) {
    return gathered(name, x, axis, converted<Index>(positions));
  };
  const auto blend = [](auto low, auto high, auto weight) { return low + (high - low) * weight; };
  return map_values<T, Device>(
      name, blend, at(below), at(mapped<formula::Ceil>(name, places)),
      reshaped(weights, x.extents.reduced(~Axes{0}, true).with(axis, size)));
}

}  // namespace detail

/// [batch, height, width, channels] -> [batch, Height, Width, channels], with no antialiasing.
/// `sizes...` are those of the two that are named or dynamic. Integers give `float`.
template <auto Height, auto Width, Alignment Aligned = Alignment::edges, OneOf<RealTypes> T,
          class S, class Device, IndexType... Sizes>
  requires Dimension<Height> && Dimension<Width> && (S::rank == 4) &&
           OneSizePerRunTimeDimension<Shape<Height, Width>, sizeof...(Sizes)>
auto resize_bilinear(const Tensor<T, S, Device>& images, Sizes... sizes) {
  using namespace detail;
  using Result = std::conditional_t<std::is_integral_v<T>, float, T>;
  const Extents to = extents_for<Shape<Height, Width>>(sizes...);
  const auto wide =
      resampled(cast_value<Compute<Result>>(Access::value(images)), 2, to[1], Aligned);
  return Access::tensor<Splice<S, 1, 3, Shape<Height, Width>>>(
      cast_value<Result>(resampled(wide, 1, to[0], Aligned)));
}

}  // namespace tfdsl
