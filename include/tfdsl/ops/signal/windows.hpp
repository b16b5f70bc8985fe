#pragma once

// Windows, which taper a frame at its ends. `sizes...` is the length, if `Length` is named or
// dynamic.

#include <cmath>
#include <numbers>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/extra_creation.hpp"

namespace tfdsl {

/// Whether a window of length `L` has the period `L` or `L - 1`.
enum class Symmetry {
  /// One period, without its last point: for `stft`, and the default of PyTorch and TensorFlow.
  periodic,
  /// With equal ends: for filter design, and as in NumPy.
  symmetric,
};

namespace detail {

/// `height(angle)`, for an angle that goes from 0 to 2 pi.
template <class T, auto Length, class Device>
auto window_of(const char* op, Symmetry symmetry, double (*height)(double), auto... sizes) {
  const Extents length = extents_for<Shape<Length>>(sizes...);
  const auto period = static_cast<double>(length[0]) - (symmetry == Symmetry::symmetric ? 1 : 0);
  return Access::tensor<Normal<Shape<Length>>>(tabulated<T, Device>(op, length, [&](Index i) {
    return length[0] == 1 ? 1 : height(2 * std::numbers::pi * static_cast<double>(i) / period);
  }));
}

}  // namespace detail

/// The vector `0.5 - 0.5 cos(a)`, with `a = 2 pi i / period`. `Kind` chooses the period, and
/// `sizes...` is the length if `Length` is named or dynamic.
template <OneOf<FloatTypes> T, auto Length, Symmetry Kind = Symmetry::periodic,
          DeviceType Device = Cpu, IndexType... Sizes>
  requires Dimension<Length> && OneSizePerRunTimeDimension<Shape<Length>, sizeof...(Sizes)>
auto hann_window(Sizes... sizes) {
  const auto height = [](double angle) { return 0.5 - 0.5 * std::cos(angle); };
  return detail::window_of<T, Length, Device>("hann_window", Kind, height, sizes...);
}

/// The vector `0.54 - 0.46 cos(a)`, with `a = 2 pi i / period`. `Kind` chooses the period, and
/// `sizes...` is the length if `Length` is named or dynamic.
template <OneOf<FloatTypes> T, auto Length, Symmetry Kind = Symmetry::periodic,
          DeviceType Device = Cpu, IndexType... Sizes>
  requires Dimension<Length> && OneSizePerRunTimeDimension<Shape<Length>, sizeof...(Sizes)>
auto hamming_window(Sizes... sizes) {
  const auto height = [](double angle) { return 0.54 - 0.46 * std::cos(angle); };
  return detail::window_of<T, Length, Device>("hamming_window", Kind, height, sizes...);
}

/// The vector `0.42 - 0.5 cos(a) + 0.08 cos(2a)`, with `a = 2 pi i / period`. `Kind` chooses the
/// period, and `sizes...` is the length if `Length` is named or dynamic.
template <OneOf<FloatTypes> T, auto Length, Symmetry Kind = Symmetry::periodic,
          DeviceType Device = Cpu, IndexType... Sizes>
  requires Dimension<Length> && OneSizePerRunTimeDimension<Shape<Length>, sizeof...(Sizes)>
auto blackman_window(Sizes... sizes) {
  const auto height = [](double angle) {
    return 0.42 - 0.5 * std::cos(angle) + 0.08 * std::cos(2 * angle);
  };
  return detail::window_of<T, Length, Device>("blackman_window", Kind, height, sizes...);
}

/// The triangle `1 - abs(2 i / period - 1)`. `Kind` chooses the period, and `sizes...` is the
/// length if `Length` is named or dynamic.
template <OneOf<FloatTypes> T, auto Length, Symmetry Kind = Symmetry::periodic,
          DeviceType Device = Cpu, IndexType... Sizes>
  requires Dimension<Length> && OneSizePerRunTimeDimension<Shape<Length>, sizeof...(Sizes)>
auto bartlett_window(Sizes... sizes) {
  const auto height = [](double angle) { return 1 - std::abs(angle / std::numbers::pi - 1); };
  return detail::window_of<T, Length, Device>("bartlett_window", Kind, height, sizes...);
}

}  // namespace tfdsl
