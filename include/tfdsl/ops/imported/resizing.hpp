#pragma once

// ONNX's Resize, one axis at a time.

#include <algorithm>
#include <cmath>

#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/cast.hpp"
#include "tfdsl/ops/compare.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/to_device.hpp"

namespace tfdsl {
namespace imported {

/// ONNX's `nearest_mode`s, and its other two `mode`s.
enum class Kernel {
  round_prefer_floor,  ///< The nearest pixel, and of two the earlier.
  round_prefer_ceil,   ///< The nearest pixel, and of two the later.
  floor,               ///< The pixel at or before the place.
  ceil,                ///< The pixel at or after the place.
  linear,              ///< A mean of two pixels along each axis.
  cubic,               ///< A cubic through four pixels along each axis.
};

/// ONNX's `coordinate_transformation_mode`: where in the input the new pixel `i` lies.
enum class Coordinates {
  half_pixel,            ///< `(i + 0.5) / scale - 0.5`.
  half_pixel_symmetric,  ///< The same, centred where the new size was rounded.
  pytorch_half_pixel,    ///< As `half_pixel`, but 0 for a new size of 1.
  align_corners,         ///< The first and the last pixels keep their places.
  asymmetric,            ///< `i / scale`.
  tf_half_pixel_for_nn,  ///< `(i + 0.5) / scale`.
  tf_crop_and_resize,    ///< As `align_corners`, within a region.
};

/// The settings of ONNX's Resize for one axis, with ONNX's defaults.
struct Resizing {
  /// Whether the nearest element is taken, and by which rounding, or elements are interpolated.
  Kernel kernel = Kernel::round_prefer_floor;
  /// How a position of the output maps to a coordinate of the input.
  Coordinates coordinates = Coordinates::half_pixel;
  /// The coefficient `a` of Keys's cubic kernel: ONNX's `cubic_coeff_a`.
  double cubic_a = -0.75;
  /// Whether a linear or cubic kernel is widened by `1 / scale` when the axis shrinks.
  bool antialias = false;
  /// Whether samples outside the input get a weight of 0, in place of repeating its edge.
  bool exclude_outside = false;
  /// What a crop has outside the input.
  double outside = 0;
  /// If it is 0: the new size over the old.
  double scale = 0;
  /// Where a crop begins, from 0 at the first element of the axis to 1 at the last.
  double begin = 0;
  /// Where a crop ends, from 0 at the first element of the axis to 1 at the last.
  double end = 1;
};

}  // namespace imported

namespace detail {

/// Where each position of a resized axis comes from.
class Resampling {
 public:
  Resampling(const imported::Resizing& settings, Index from, Index to)
      : settings_(settings),
        from_(static_cast<double>(from)),
        to_(static_cast<double>(to)),
        scale_(settings.scale != 0 ? settings.scale : to_ / from_),
        sharpness_(settings.antialias ? std::min(scale_, 1.0) : 1) {}

  [[nodiscard]] Index taps() const {
    if (settings_.kernel < imported::Kernel::linear) return 1;
    return 2 * static_cast<Index>(
                   std::ceil((settings_.kernel == imported::Kernel::linear ? 1 : 2) / sharpness_));
  }

  [[nodiscard]] bool is_inside(Index position) const {
    return source(position) >= 0 && source(position) <= from_ - 1;
  }

  [[nodiscard]] Index index(Index position, Index tap) const {
    return static_cast<Index>(std::clamp(place(position, tap), 0.0, from_ - 1));
  }

  [[nodiscard]] double weight(Index position, Index tap) const {
    double total = 0;
    for (Index other = 0; other < taps(); ++other) total += raw_weight(position, other);
    return raw_weight(position, tap) / total;
  }

 private:
  [[nodiscard]] double source(Index position) const {
    using enum imported::Coordinates;
    const auto at = static_cast<double>(position);
    const double centered = (at + 0.5) / scale_ - 0.5;
    switch (settings_.coordinates) {
      case half_pixel_symmetric: return centered + (from_ - to_ / scale_) / 2;
      case pytorch_half_pixel: return to_ > 1 ? centered : 0;
      case align_corners: return to_ > 1 ? at * (from_ - 1) / (to_ - 1) : 0;
      case asymmetric: return at / scale_;
      case tf_half_pixel_for_nn: return centered + 0.5;
      case tf_crop_and_resize:
        return (settings_.begin +
                (settings_.end - settings_.begin) * (to_ > 1 ? at / (to_ - 1) : 0.5)) *
               (from_ - 1);
      default: return centered;
    }
  }

  [[nodiscard]] double place(Index position, Index tap) const {
    using imported::Kernel;
    const double at = source(position);
    // So that rounding does not move a source that is whole, or halfway, to the other side. A scale
    // that is given was a float.
    const double slack = settings_.scale != 0 ? 1e-7 * (at + 1) : 1e-9;
    switch (settings_.kernel) {
      case Kernel::round_prefer_floor: return std::ceil(at - 0.5 - slack);
      case Kernel::round_prefer_ceil: return std::floor(at + 0.5 + slack);
      case Kernel::floor: return std::floor(at + slack);
      case Kernel::ceil: return std::ceil(at - slack);
      default: {
        const Index offset = tap + 1 - taps() / 2;
        return std::floor(at) + static_cast<double>(offset);
      }
    }
  }

  [[nodiscard]] double raw_weight(Index position, Index tap) const {
    const double at = place(position, tap);
    if (settings_.exclude_outside && (at < 0 || at >= from_)) return 0;
    const double d = std::abs(at - source(position)) * sharpness_;
    const double a = settings_.cubic_a;
    if (settings_.kernel == imported::Kernel::linear) return std::max(1 - d, 0.0);
    // Keys (1981).
    if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
    return d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
  }

  imported::Resizing settings_;
  double from_;
  double to_;
  double scale_;
  double sharpness_;
};

/// `element(i)` along the first axis of `S`, whose other sizes are 1.
template <class T, class S, class Device>
auto tabulated(Index size, const auto& element) {
  auto table = zeros<T, S>(size);
  table.mutate([&](std::span<T> values) {
    for (Index i = 0; T& value : values) value = static_cast<T>(element(i++));
  });
  return to<Device>(table);
}

}  // namespace detail

namespace imported {

/// `x` with `size` positions along `Axis`, which becomes `dynamic`. Only floats are interpolated.
template <int Axis, OneOf<RealTypes, bool> T, class S, class Device>
  requires AxisInRange<S, Axis>
auto resized(const Tensor<T, S, Device>& x, Index size, const Resizing& settings) {
  using namespace detail;
  using Column = Decode<
      codes<S>.reduced(~Axes{0}, true).part(wrap_axis(Axis, S::rank), S::rank).with(0, dynamic_code),
      S>;
  if (size < 0 || (x.dim(Axis) == 0 && size > 0))
    fail<ShapeError>("resized: {} positions cannot become {}", x.dim(Axis), size);
  const Resampling plan(settings, std::max<Index>(x.dim(Axis), 1), std::max<Index>(size, 1));
  const auto at = [&](Index tap) {
    return gather<Axis>(x, tabulated<Index, Shape<dynamic>, Device>(
                               size, [&](Index i) { return plan.index(i, tap); }));
  };
  auto result = at(0);
  if (plan.taps() > 1) {
    if constexpr (OneOf<T, FloatTypes>) {
      const auto weights = [&](Index tap) {
        return cast<T>(tabulated<Compute<T>, Column, Device>(
            size, [&](Index i) { return plan.weight(i, tap); }));
      };
      result *= weights(0);
      for (Index tap = 1; tap < plan.taps(); ++tap) result += at(tap) * weights(tap);
    } else {
      fail<ValueError>("resized: {} cannot be interpolated", data_type<T>);
    }
  }
  if (settings.coordinates != Coordinates::tf_crop_and_resize) return result;
  const auto is_inside =
      tabulated<bool, Column, Device>(size, [&](Index i) { return plan.is_inside(i); });
  return where(is_inside, result, to<Device>(cast<T>(scalar(settings.outside))));
}

}  // namespace imported
}  // namespace tfdsl
