#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "tfdsl/core/tape/composite.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/cast.hpp"
#include "tfdsl/ops/creation.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/slice.hpp"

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

/// How the weight of a pixel falls with its distance.
enum class Interpolation {
  linear,  ///< As a triangle.
  cubic,   ///< As Keys's cubic.
};

namespace detail {

inline void check_resize(const char* op, const Extents& sizes, int axis, Index size) {
  if (sizes[axis] < 1 || size < 1) {
    fail<ShapeError>("{}: cannot resize axis {} of {} to {}", op, axis, Sizes{sizes}, size);
  }
  checked_count(op, sizes.with(axis, size));
}

/// Linear interpolation along one axis.
template <class T, class Device>
Value<T, Device> resampled(const Value<T, Device>& x, int axis, Index size, Alignment alignment) {
  using formula::Number;
  constexpr const char* name = "resize_bilinear";
  const Index from = x.extents[axis];
  check_resize(name, x.extents, axis, size);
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
  const auto blend = [](auto low, auto high, auto weight) {
    return low + formula::unless_zero(weight, (high - low) * weight);
  };
  return map_values<T, Device>(
      name, blend, at(below), at(mapped<formula::Ceil>(name, places)),
      reshaped(weights, x.extents.reduced(~Axes{0}, true).with(axis, size)));
}

inline double weight_at(double distance, Interpolation kind) {
  const double d = std::abs(distance);
  if (kind == Interpolation::linear) return std::max(1 - d, 0.0);
  return d < 1 ? (1.5 * d - 2.5) * d * d + 1 : -0.5 * (d - 1) * std::pow(std::max(2 - d, 0.0), 2);
}

/// The pixels that each of `to` new ones is made of, and their weights. Both are [taps, to].
template <class T>
struct Footprints {
  Value<Index, Cpu> pixels;
  Value<T, Cpu> weights;

  Footprints(Index from, Index to, Interpolation kind) {
    const double step = static_cast<double>(from) / static_cast<double>(to);
    const double unit = std::max(step, 1.0);
    const double reach = (kind == Interpolation::cubic ? 2 : 1) * unit;
    const Index taps = std::min(from, static_cast<Index>(std::ceil(2 * reach)));
    pixels = Value<Index, Cpu>::make("resize", extents_of(taps, to));
    weights = Value<T, Cpu>::make("resize", pixels.extents);
    for (Index i = 0; i < to; ++i) {
      const double centre = (static_cast<double>(i) + 0.5) * step - 0.5;
      const Index first =
          std::clamp<Index>(static_cast<Index>(std::floor(centre - reach)) + 1, 0, from - taps);
      const auto weight = [&](Index tap) {
        return weight_at((static_cast<double>(first + tap) - centre) / unit, kind);
      };
      double total = 0;
      for (Index tap = 0; tap < taps; ++tap) total += weight(tap);
      for (Index tap = 0; tap < taps; ++tap) {
        pixels.writable()[tap * to + i] = first + tap;
        weights.writable()[tap * to + i] = static_cast<T>(weight(tap) / total);
      }
    }
  }
};

template <class T, class Device>
Value<T, Device> antialiased(const Value<T, Device>& x, int axis, Index size, Interpolation kind) {
  using P = Recorded<T, Device>;
  constexpr const char* name = "resize";
  check_resize(name, x.extents, axis, size);
  if (x.extents[axis] == size) return x;
  const Footprints<T> all(x.extents[axis], size, kind);
  const auto pixels = Value<Index, Device>::from(all.pixels);
  const auto weights = Value<T, Device>::from(all.weights);
  const auto term = [&](Index tap) {
    const auto weighted = [](auto pixel, auto weight) {
      return formula::unless_zero(weight, pixel * weight);
    };
    return P{map_values<T, Device>(
        name, weighted,
        gathered(name, x, axis, reshaped(sliced(name, pixels, 0, tap, 1), extents_of(size))),
        reshaped(sliced(name, weights, 0, tap, 1),
                 x.extents.reduced(~Axes{0}, true).with(axis, size)))};
  };
  P total = term(0);
  for (Index tap = 1; tap < all.pixels.extents[0]; ++tap) total = total + term(tap);
  return total;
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

/// As `resize_bilinear`, but where it shrinks, every pixel counts: Pillow's `resize`, and
/// `tf.image.resize` with `antialias=True`. A cubic may leave the range of the input.
template <auto Height, auto Width, Interpolation Kind = Interpolation::linear, OneOf<RealTypes> T,
          class S, class Device, IndexType... Sizes>
  requires Dimension<Height> && Dimension<Width> && (S::rank == 4) &&
           OneSizePerRunTimeDimension<Shape<Height, Width>, sizeof...(Sizes)>
auto resize(const Tensor<T, S, Device>& images, Sizes... sizes) {
  using namespace detail;
  using Result = std::conditional_t<std::is_integral_v<T>, float, T>;
  const Extents to = extents_for<Shape<Height, Width>>(sizes...);
  const auto high = antialiased(cast_value<Compute<Result>>(Access::value(images)), 1, to[0], Kind);
  return Access::tensor<Splice<S, 1, 3, Shape<Height, Width>>>(
      cast_value<Result>(antialiased(high, 2, to[1], Kind)));
}

}  // namespace tfdsl
