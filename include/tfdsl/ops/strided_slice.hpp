#pragma once

// Python's `x[2, 1:-1:2, :]`, and `x[::-1]`.

#include <algorithm>
#include <limits>
#include <optional>
#include <type_traits>

#include "tfdsl/core/tape/view.hpp"
#include "tfdsl/core/tensor.hpp"

namespace tfdsl {

/// Python's `begin:end:step`. A negative bound counts from the end, one outside the axis is moved
/// to its edge, and one that is left out is the edge.
struct Slice {
  /// The first position. By default it is the start of the axis, or its end if `step` is negative.
  std::optional<Index> begin = std::nullopt;
  /// The position at which to stop, which is not included. By default the slice runs to the edge.
  std::optional<Index> end = std::nullopt;
  /// The distance between positions, which must not be 0. A negative step runs backward.
  Index step = 1;
};

/// The type of `whole_axis`.
inline constexpr struct WholeAxis {
}
/// Python's `:` in `strided_slice`, which also keeps the dimension's size or name.
whole_axis;

/// A position, a `Slice` or `whole_axis`.
template <class P>
concept AxisSelector = IndexType<P> || detail::is_among<P, Slice, WholeAxis>;

namespace detail {

/// Builds a view from one selector for each axis in turn.
class Selection {
 public:
  explicit Selection(const Extents& extents) : whole_(row_major(extents)) {}

  void take(WholeAxis /*selector*/) { keep(0, whole_.extents[axis_], 1); }

  void take(IndexType auto selector) {
    const Index position = to_index(selector);
    const Index size = whole_.extents[axis_];
    if (position < -size || position >= size) {
      fail<ValueError>("strided_slice: index {} is outside axis {} of {}", position, axis_,
                       Sizes{whole_.extents});
    }
    view_.offset += (position < 0 ? position + size : position) * whole_.strides[axis_++];
  }

  void take(const Slice& slice) {
    if (slice.step == 0) fail<ValueError>("strided_slice: the step on axis {} is 0", axis_);
    const Index size = whole_.extents[axis_];
    if (slice.begin || slice.end || (slice.step != 1 && slice.step != -1)) {
      constexpr Index endless = std::numeric_limits<Index>::max();
      cuts.axes |= axis_bit(axis_);
      cuts.begin[axis_] = slice.begin.value_or(slice.step > 0 ? 0 : -1);
      cuts.end[axis_] = slice.end.value_or(slice.step > 0 ? endless : -endless);
      cuts.step[axis_] = slice.step;
    }
    const Index way = slice.step > 0 ? 1 : -1;
    const Index low = way > 0 ? 0 : -1;
    const auto place = [&](std::optional<Index> bound, Index edge) {
      return bound ? std::clamp(*bound < 0 ? *bound + size : *bound, low, low + size) : edge;
    };
    const Index begin = place(slice.begin, way > 0 ? 0 : size - 1);
    const Index distance = place(slice.end, way > 0 ? size : -1) - begin;
    if (distance * way <= 0) return keep(0, 0, 1);
    const Index count = (distance - way) / slice.step + 1;
    keep(begin, count, count > 1 ? slice.step : 1);
  }

  /// The axes that are left stay whole.
  Layout finish() {
    while (axis_ < whole_.extents.rank) take(whole_axis);
    return view_;
  }

  /// The `Slice`s whose views were fitted to the ends of their axes.
  Cuts cuts;

 private:
  void keep(Index begin, Index count, Index step) {
    view_.offset += begin * whole_.strides[axis_];
    view_.extents.push_back(count);
    view_.strides.push_back(step * whole_.strides[axis_++]);
  }

  Layout whole_;
  Layout view_;
  int axis_ = 0;
};

template <class... Selectors>
constexpr Extents selected_codes(const Extents& dims) {
  constexpr bool is_dropped[] = {IndexType<Selectors>..., false};
  constexpr bool is_cut[] = {std::is_same_v<Selectors, Slice>..., false};
  Extents result;
  for (int axis = 0; axis < dims.rank; ++axis) {
    const int own = std::min<int>(axis, sizeof...(Selectors));
    if (!is_dropped[own]) result.push_back(is_cut[own] ? dynamic_code : dims[axis]);
  }
  return result;
}

inline Layout reversed_layout(const Extents& extents, Axes axes) {
  Selection selection(extents);
  for (int axis = 0; axis < extents.rank; ++axis) {
    selection.take(Slice{.step = has_axis(axes, axis) ? -1 : 1});
  }
  return selection.finish();
}

}  // namespace detail

/// One selector for each of the first axes. A position, which may be negative, removes its axis,
/// and a `Slice` makes it `dynamic`: `strided_slice(x, whole_axis, -1, Slice{.step = 2})`.
template <TensorType T, class S, class Device, AxisSelector... Selectors>
  requires RankAtLeast<S, sizeof...(Selectors)>
auto strided_slice(const Tensor<T, S, Device>& x, const Selectors&... selectors) {
  using namespace detail;
  Selection selection(Access::value(x).extents);
  (selection.take(selectors), ...);
  return Access::tensor<Decode<selected_codes<Selectors...>(codes<S>), S>>(
      extracted("strided_slice", Access::value(x), selection.finish(), &selection.cuts));
}

/// Reverses the order along the axes; along all of them if none is given.
template <int... Axis, TensorType T, class S, class Device>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto reverse(const Tensor<T, S, Device>& x) {
  using namespace detail;
  const auto& value = Access::value(x);
  return Access::tensor<Normal<S>>(
      extracted("reverse", value, reversed_layout(value.extents, axes_of<S, Axis...>)));
}

}  // namespace tfdsl
