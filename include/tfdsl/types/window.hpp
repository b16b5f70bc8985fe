#pragma once

// How a window slides over the spatial axes of [batch, spatial..., channels].

#include "tfdsl/types/extents.hpp"
#include "tfdsl/types/shape.hpp"

namespace tfdsl {

/// The largest number of spatial axes that convolution and pooling take.
inline constexpr int max_spatial_axes = 3;

/// One number for all spatial axes, as in `2`, or one for each, as in `{2, 1}`.
struct PerAxis {
  /// How many numbers were given: 0 for none, 1 for one that serves all axes, or else 2 or 3.
  int count = 0;
  /// The number for each spatial axis, outermost first.
  int values[max_spatial_axes]{};

  constexpr PerAxis() = default;
  constexpr PerAxis(int each) : count(1), values{each, each, each} {}
  constexpr PerAxis(int height, int width) : count(2), values{height, width} {}
  constexpr PerAxis(int depth, int height, int width) : count(3), values{depth, height, width} {}
};

/// What surrounds the input: `Padding::valid`, `Padding::same`, that many positions on both sides
/// as in `1` or `{1, 2}`, or `Padding::uneven(before, after)`.
struct Padding {
  /// The number of positions that are added at the start of each spatial axis.
  PerAxis before;
  /// The number of positions that are added at the end of each spatial axis.
  PerAxis after;
  /// Whether this is `Padding::same`, whose amounts are computed from the size of the input.
  bool is_same = false;

  /// None.
  static const Padding valid;
  /// Enough for `ceil(input / stride)` outputs. An odd position goes at the end.
  static const Padding same;

  constexpr Padding() = default;
  constexpr Padding(int each) : before(each), after(before) {}
  constexpr Padding(int height, int width) : before(height, width), after(before) {}
  constexpr Padding(int depth, int height, int width)
      : before(depth, height, width), after(before) {}

  /// Padding with different amounts at the start and at the end of each spatial axis.
  static constexpr Padding uneven(PerAxis before, PerAxis after) {
    Padding padding;
    padding.before = before;
    padding.after = after;
    return padding;
  }
};

inline constexpr Padding Padding::valid{};
inline constexpr Padding Padding::same = [] {
  Padding padding;
  padding.is_same = true;
  return padding;
}();

/// As `Window::groups`: the input's channels over the filter's, as in TensorFlow.
inline constexpr int infer_groups = -1;

/// The settings of a convolution or a pooling: `conv<Window{.stride = 2, .padding = 1}>(x,
/// filter)`.
struct Window {
  /// If it is left out: 1 for a convolution, and the window's size for a pooling.
  PerAxis stride = {};
  /// What is added around the input. The default is `Padding::valid`, which adds nothing.
  Padding padding = {};
  /// The distance between the input positions that adjacent elements of the window read.
  PerAxis dilation = 1;
  /// The channels of the input and the output are cut into this many groups, which do not mix.
  int groups = 1;
  /// For a pooling, as in PyTorch: a last window may reach past the padding, if it starts before.
  bool ceil_mode = false;
};

namespace detail {

/// One spatial axis: `output` windows of `size` taps over `input` positions.
struct Slide {
  Index input = 1;
  Index size = 1;
  Index stride = 1;
  Index dilation = 1;
  /// The padding in front.
  Index before = 0;
  /// Negative if the window is too large for the input.
  Index output = 1;

  /// The positions from the first window's first tap to the last window's last.
  [[nodiscard]] constexpr Index reach() const { return (output - 1) * stride + span(); }

  /// The positions from a window's first tap to its last.
  [[nodiscard]] constexpr Index span() const { return (size - 1) * dilation + 1; }
};

constexpr Extents sizes_of(const PerAxis& sizes, int axes) {
  return extents_of(sizes.values[0], sizes.values[1], sizes.values[2]).part(0, axes);
}

constexpr Index stride_of(const Window& window, int axis) {
  return window.stride.count == 0 ? 1 : window.stride.values[axis];
}

/// The positions from a window's first tap to its last.
constexpr Index span_of(const Window& window, int axis, Index size) {
  return (size - 1) * window.dilation.values[axis] + 1;
}

constexpr Index margins_of(const Padding& padding, int axis) {
  return Index{padding.before.values[axis]} + padding.after.values[axis];
}

constexpr Slide slide(const Window& window, int axis, Index input, Index size) {
  const Index stride = stride_of(window, axis);
  const Index span = span_of(window, axis, size);
  Slide result{input, size, stride, window.dilation.values[axis]};
  if (window.padding.is_same) {
    result.output = divide_up(input, stride);
    const Index margins = (result.output - 1) * stride + span - input;
    result.before = margins > 0 ? margins / 2 : 0;
  } else {
    result.output = (input + margins_of(window.padding, axis) - span + stride) / stride;
    result.before = window.padding.before.values[axis];
    const bool has_rest = (input + margins_of(window.padding, axis) - span + stride) % stride > 0;
    if (window.ceil_mode && has_rest && result.output * stride < result.before + input) {
      ++result.output;
    }
  }
  return result;
}

/// The usual input among those that give `output` windows: the smallest, or for `same` the largest.
constexpr Index input_for(const Window& window, int axis, Index output, Index size) {
  if (window.padding.is_same) return output * stride_of(window, axis);
  return (output - 1) * stride_of(window, axis) + span_of(window, axis, size) -
         margins_of(window.padding, axis);
}

/// Whether it has one number, or one for each of `axes`, and none below `least`.
constexpr bool fits(const PerAxis& setting, int axes, int least) {
  bool holds = setting.count <= 1 || setting.count == axes;
  for (int axis = 0; axis < setting.count; ++axis) holds = holds && setting.values[axis] >= least;
  return holds;
}

constexpr bool fits(const Padding& padding, int axes) {
  return fits(padding.before, axes, 0) && fits(padding.after, axes, 0);
}

constexpr bool fits(const Window& window, int axes) {
  return fits(window.stride, axes, 1) && fits(window.padding, axes) && window.dilation.count > 0 &&
         fits(window.dilation, axes, 1) && (window.groups > 0 || window.groups == infer_groups);
}

/// The codes of `x` after windows whose sizes have the codes `sizes`; rank 0 if one is too large.
constexpr Extents windowed_codes(const Window& window, Extents x, const Extents& sizes) {
  for (int axis = 0; axis < x.rank - 2; ++axis) {
    Index& code = x[axis + 1];
    if (is_static_code(code) && (is_static_code(sizes[axis]) || window.padding.is_same)) {
      code = slide(window, axis, code, sizes[axis]).output;
      if (code < 0) return {};
    } else {
      code = dynamic_code;
    }
  }
  return x;
}

template <class S>
inline constexpr bool has_spatial_axes = S::rank > 2 && S::rank <= 2 + max_spatial_axes;

template <Window Settings, int Axes>
inline constexpr bool is_valid_window = fits(Settings, Axes) && !Settings.ceil_mode;

}  // namespace detail

/// `S` is [batch, spatial..., channels], with one to three spatial axes.
template <class S>
concept HasBatchSpatialAndChannelAxes = detail::has_spatial_axes<S>;

/// Each setting has one number or one for each spatial axis. Padding is not negative, and the
/// others are positive. `ceil_mode` is only for a pooling.
template <Window Settings, int SpatialAxes>
concept WindowIsValid = detail::is_valid_window<Settings, SpatialAxes>;

}  // namespace tfdsl
