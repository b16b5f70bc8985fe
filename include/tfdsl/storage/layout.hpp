#pragma once

#include <algorithm>
#include <initializer_list>

#include "tfdsl/types/extents.hpp"

namespace tfdsl::detail {

/// Where each element of a view lies in a buffer. A stride of 0 repeats elements.
struct Layout {
  Extents extents;
  Extents strides;
  Index offset = 0;
};

inline Layout row_major(const Extents& extents) {
  Layout layout{extents, extents};
  Index stride = 1;
  for (int axis = extents.rank - 1; axis >= 0; --axis) {
    layout.strides[axis] = stride;
    stride *= extents[axis];
  }
  return layout;
}

inline Layout broadcast_layout(const Extents& from, const Extents& to) {
  Layout layout{to, to};
  Index stride = 1;
  for (int axis = to.rank - 1; axis >= 0; --axis) {
    const Index size = from.aligned(axis, to.rank);
    layout.strides[axis] = size == 1 ? 0 : stride;
    stride *= size;
  }
  return layout;
}

/// The positions [begin, begin + size) along one axis.
inline Layout slice_layout(const Extents& whole, int axis, Index begin, Index size) {
  Layout layout = row_major(whole);
  layout.extents[axis] = size;
  layout.offset = begin * layout.strides[axis];
  return layout;
}

/// One position along an axis, which the view lacks.
inline Layout layer_layout(const Extents& whole, int axis, Index position) {
  Layout layout = row_major(whole);
  layout.offset = position * layout.strides[axis];
  for (Extents* const own : {&layout.extents, &layout.strides}) {
    for (int later = axis + 1; later < own->rank; ++later) (*own)[later - 1] = (*own)[later];
    (*own)[--own->rank] = 0;
  }
  return layout;
}

/// Axis `i` of the view is axis `order[i]` of a row-major tensor.
inline Layout permuted_layout(const Extents& extents, const Extents& order) {
  return {extents.permuted(order), row_major(extents).strides.permuted(order)};
}

/// Makes a view run backwards along an axis that is not empty.
inline void flip(Layout& view, int axis) {
  view.offset += (view.extents[axis] - 1) * view.strides[axis];
  view.strides[axis] *= -1;
}

/// Where the element of a view lies that is at `position` in row-major order.
inline Index offset_in(const Layout& view, Index position) {
  Index offset = view.offset;
  for (int axis = view.extents.rank - 1; axis >= 0 && position > 0; --axis) {
    offset += position % view.extents[axis] * view.strides[axis];
    position /= view.extents[axis];
  }
  return offset;
}

/// The position in a row-major tensor of the element at `offset`.
inline Extents position_of(Index offset, const Extents& whole) {
  Extents position = whole;
  for (int axis = whole.rank - 1; axis >= 0; --axis) {
    position[axis] = offset % std::max<Index>(whole[axis], 1);
    offset /= std::max<Index>(whole[axis], 1);
  }
  return position;
}

/// The same view with as few axes as can describe it, and at least one.
inline Layout collapse(const Layout& layout) {
  Layout result{{}, {}, layout.offset};
  for (int axis = 0; axis < layout.extents.rank; ++axis) {
    const Index size = layout.extents[axis];
    const Index stride = layout.strides[axis];
    const int last = result.extents.rank - 1;
    if (size == 1) continue;
    if (last >= 0 && result.strides[last] == size * stride) {
      result.extents[last] *= size;
      result.strides[last] = stride;
    } else {
      result.extents.push_back(size);
      result.strides.push_back(stride);
    }
  }
  return result.extents.rank > 0 ? result : Layout{extents_of(1), extents_of(1), layout.offset};
}

/// Steps through a collapsed view in row-major order, a run along its last axis at a time.
class Cursor {
 public:
  Cursor(const Layout& layout, Index first) : layout_(layout), offset_(layout.offset) {
    for (int axis = layout.extents.rank - 1; axis >= 0 && first > 0; --axis) {
      position_[axis] = first % layout.extents[axis];
      offset_ += position_[axis] * layout.strides[axis];
      first /= layout.extents[axis];
    }
  }

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] Index offset() const { return offset_; }

  [[nodiscard]] Index position(int axis) const { return position_[axis]; }

  /// How many of the next `wanted` elements are in the current run.
  [[nodiscard]] Index run(Index wanted) const {
    return std::min(wanted, layout_.extents.back() - position_[layout_.extents.rank - 1]);
  }

  /// How many whole positions of `axis` come next, among `wanted` elements; 0 from within one.
  [[nodiscard]] Index whole(int axis, Index wanted) const {
    Index size = 1;
    for (int later = axis + 1; later < layout_.extents.rank; ++later) {
      if (position_[later] != 0) return 0;
      size *= layout_.extents[later];
    }
    const Index left = layout_.extents[axis] - position_[axis];
    return left * size <= wanted ? left : wanted / size;
  }

  /// Moves on by at most the current run.
  void advance(Index count) { advance_along(layout_.extents.rank - 1, count); }

  /// Moves on by whole positions of `axis`, at most to its end.
  void advance_along(int axis, Index count) {
    position_[axis] += count;
    offset_ += count * layout_.strides[axis];
    for (; axis > 0 && position_[axis] == layout_.extents[axis]; --axis) {
      offset_ += layout_.strides[axis - 1] - position_[axis] * layout_.strides[axis];
      position_[axis] = 0;
      ++position_[axis - 1];
    }
  }

 private:
  const Layout& layout_;
  Index offset_;
  Index position_[max_rank]{};
};

}  // namespace tfdsl::detail
