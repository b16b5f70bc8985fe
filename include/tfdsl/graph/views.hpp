#pragma once

// A strided view as a slice or as padding, axis by axis.

#include "tfdsl/graph/graph.hpp"
#include "tfdsl/storage/layout.hpp"

namespace tfdsl::detail::graph {

/// Each axis of the view goes to the first axis of the input along which it can step.
inline Attributes as_slice(const op::Extract& told, const Extents& whole) {
  const Layout& view = told.view;
  const Extents& result = view.extents;
  const Extents units = whole.reduced(~Axes{0}, true);
  Slice slice{units, units, units, told.cuts != nullptr ? *told.cuts : Cuts{}};
  if (result.count() == 0) return Slice{{}, {}, extents_of(0), slice.cuts};
  slice.begin = position_of(view.offset, whole);
  int own = 0;
  for (int axis = 0; axis < whole.rank; ++axis) {
    while (own < result.rank && result[own] == 1) ++own;
    const Index unit = whole.count(axis + 1, whole.rank);
    if (own == result.rank || view.strides[own] % unit != 0) continue;
    const Index last = slice.begin[axis] + view.strides[own] / unit * (result[own] - 1);
    if (last < 0 || last >= whole[axis]) continue;
    slice.steps[axis] = view.strides[own] / unit;
    slice.sizes[axis] = result[own++];
  }
  if (slice.sizes.count() != result.count()) return Opaque{};
  return slice;
}

inline Attributes as_pad(const op::Embed& told, const Extents& whole) {
  if (told.view.strides != row_major(whole).strides) return Opaque{};
  return Pad{position_of(told.view.offset, whole), scalar_of(told.background)};
}

}  // namespace tfdsl::detail::graph
