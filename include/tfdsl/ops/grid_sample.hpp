#pragma once

// Reading images at places between their pixels (Jaderberg and others, 2015).

#include <algorithm>

#include "tfdsl/core/tape/composite.hpp"
#include "tfdsl/formula/rounding.hpp"
#include "tfdsl/ops/gather.hpp"

namespace tfdsl {

/// What lies around an image.
enum class Outside {
  zeros,       ///< Pixels of 0.
  border,      ///< The nearest pixel of the edge.
  reflection,  ///< The image, mirrored at its edges.
};

/// PyTorch's, with its defaults.
struct GridOptions {
  /// Whether it takes the nearest pixel, and does not interpolate linearly.
  bool nearest = false;
  /// What is read beyond the edges of the image: PyTorch's `padding_mode`.
  Outside outside = Outside::zeros;
  /// Whether -1 and 1 are the centres of the outermost pixels, and not their outer edges.
  bool align_corners = false;
};

namespace detail {

/// One of the pixels along an axis that a place is read from.
template <class T, class Device>
struct Tap {
  Value<Index, Device> pixel;
  Recorded<T, Device> weight;
};

/// `coordinate` is [batch, height, width, 1].
template <class T, class Device>
PoolVector<Tap<T, Device>> taps_at(const Value<T, Device>& coordinate, Index size,
                                   const GridOptions& options) {
  using namespace formula;
  using V = Value<T, Device>;
  constexpr const char* name = "grid_sample";
  const Number<T> last{static_cast<T>(size - 1)};
  const Number<T> half_span{static_cast<T>(options.align_corners ? size - 1 : size) / 2};
  const auto reflected = [](auto c) {
    const auto turns = (c + one) * number(0.25);
    return number(4) * call<Abs>(turns - call<Round>(turns)) - one;
  };
  const auto in_pixels = [](auto c, auto scale, auto end) { return c * scale + number(0.5) * end; };
  const auto clamped = [](auto p, auto end) {
    return select(p <= zero, zero, select(end <= p, end, p));
  };
  V place = options.outside == Outside::reflection
                ? map_values<T, Device>(name, reflected, coordinate)
                : coordinate;
  place = map_values<T, Device>(name, in_pixels, place, half_span, last);
  if (options.outside != Outside::zeros) place = map_values<T, Device>(name, clamped, place, last);

  // A place that is NaN reads pixel 0, with a weight of NaN.
  const auto tap = [&](const V& pixel, const V& weight) {
    const auto inside = [](auto p, auto end) { return select(zero <= p && p <= end, p, zero); };
    const auto counted = [](auto p, auto end, auto w) {
      return select(p < zero || end < p, zero, w);
    };
    return Tap<T, Device>{converted<Index>(map_untaped<T, Device>(name, inside, pixel, last)),
                          {map_values<T, Device>(name, counted, pixel, last, weight)}};
  };
  if (options.nearest) {
    const V pixel = mapped<Round>(name, V{place.detached()});
    return {tap(pixel, map_untaped<T, Device>(
                           name, [](auto p) { return select(equal(p, p), one, p); }, pixel))};
  }
  using P = Recorded<T, Device>;
  const P below{mapped<Floor>(name, V{place.detached()})};
  const P share = P{place} - below;
  return {tap(below, P::number(1) - share), tap(below + P::number(1), share)};
}

template <class T, class Device>
Value<T, Device> sampled_at(const Value<T, Device>& images, const Value<T, Device>& grid,
                            const GridOptions& options) {
  using P = Recorded<T, Device>;
  using Indices = Value<Index, Device>;
  constexpr const char* name = "grid_sample";
  const Extents& sizes = images.extents;
  if (grid.extents[0] != sizes[0] || grid.extents[3] != 2) {
    fail<ShapeError>("{}: images of {} need a grid of [{}, height, width, 2], not {}", name,
                     Sizes{sizes}, sizes[0], Sizes{grid.extents});
  }
  if (sizes[1] == 0 || sizes[2] == 0 || std::max(sizes[1], sizes[2]) > 1 << 24) {
    fail<ShapeError>("{}: the sides of an image must be in [1, 2^24], not those of {}", name,
                     Sizes{sizes});
  }
  const auto pixels = flattened(images, 3);
  const auto starts =
      Indices::counting(name, extents_of(sizes[0], 1, 1, 1), 0, sizes[1] * sizes[2]);
  const auto position = [](auto start, auto y, auto width, auto x) {
    return start + y * width + x;
  };
  const auto columns = taps_at(sliced(name, grid, 3, 0, 1), sizes[2], options);
  P total = P::number(0);
  for (const auto& row : taps_at(sliced(name, grid, 3, 1, 1), sizes[1], options)) {
    for (const auto& column : columns) {
      const auto positions = map_values<Index, Device>(
          name, position, starts, row.pixel, formula::Number<Index>{sizes[2]}, column.pixel);
      const P weight = row.weight * column.weight;
      const P values{gathered(name, pixels, 0, reshaped(positions, grid.extents.part(0, 3)))};
      total = total + (values * weight).unless_zero(weight);
    }
  }
  return total;
}

template <class S, class Grid>
inline constexpr bool is_grid_for =
    S::rank == 4 && Grid::rank == 4 && can_match(codes<S>[0], codes<Grid, S>[0]) &&
    can_match(codes<Grid>[3], 2);

}  // namespace detail

/// `S` is [batch, height, width, channels], and `Grid` is [batch, any, any, 2].
template <class S, class Grid>
concept GridOfPointsPerImage = detail::is_grid_for<S, Grid>;

/// [batch, H, W, channels] and [batch, height, width, 2] give [batch, height, width, channels]. A
/// point of the grid is `x` and then `y`, from -1 at the top left to 1. One that is NaN gives NaN.
template <OneOf<FloatTypes> T, class S, class Device, class U, class Grid, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && GridOfPointsPerImage<S, Grid>
auto grid_sample(const Tensor<T, S, Device>& images, const Tensor<U, Grid, Other>& grid,
                 const GridOptions& options = {}) {
  using namespace detail;
  using C = Compute<T>;
  return Access::tensor<Splice<S, 1, 3, Shape<dimension<Grid, 1>, dimension<Grid, 2>>>>(
      cast_value<T>(sampled_at(cast_value<C>(Access::value(images)),
                               cast_value<C>(Access::value(grid)), options)));
}

}  // namespace tfdsl
