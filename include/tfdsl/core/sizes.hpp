#pragma once

// Run-time sizes and positions, and how they are held to a shape.

#include <limits>
#include <utility>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/storage/layout.hpp"
#include "tfdsl/types/shape.hpp"

namespace tfdsl::detail {

/// The sizes of a shape with these codes, whose run-time dimensions take `given` in order.
constexpr Extents with_sizes(Extents dims, const Extents& given) {
  for (int axis = 0, next = 0; axis < dims.rank; ++axis) {
    if (!is_static_code(dims[axis])) dims[axis] = given[next++];
  }
  return dims;
}

inline Index flat_position(const Extents& extents, const Extents& position) {
  Index flat = 0;
  for (int axis = 0; axis < extents.rank; ++axis) {
    if (position[axis] < 0 || position[axis] >= extents[axis]) {
      fail<ValueError>("at: index {} is outside {}", Sizes{position}, Sizes{extents});
    }
    flat = flat * extents[axis] + position[axis];
  }
  return flat;
}

/// The view of `x[position]`.
inline Layout row_layout(const Extents& whole, Index position) {
  if (position < -whole[0] || position >= whole[0]) {
    fail<ValueError>("subscript: index {} is outside axis 0 of {}", position, Sizes{whole});
  }
  return layer_layout(whole, 0, position < 0 ? position + whole[0] : position);
}

inline Index size_along(const Extents& extents, int axis) {
  if (axis < -extents.rank || axis >= extents.rank) {
    fail<ValueError>("dim: there is no axis {} in {}", axis, Sizes{extents});
  }
  return extents[wrap_axis(axis, extents.rank)];
}

inline void check_one_element(const char* op, const Extents& extents) {
  if (extents.count() == 1) return;
  fail<ShapeError>("{}: expected 1 value, but {} holds {}", op, Sizes{extents}, extents.count());
}

/// A size or a position. One past the range of `Index` becomes its end, where it is still refused.
constexpr Index to_index(IndexType auto number) {
  constexpr Index largest = std::numeric_limits<Index>::max();
  return std::cmp_greater(+number, largest) ? largest : static_cast<Index>(number);
}

/// Checks run-time sizes against the static ones of a shape.
inline void check_sizes(const char* op, const Extents& extents, const Extents& dims) {
  bool fits = extents.rank == dims.rank;
  for (int axis = 0; fits && axis < dims.rank; ++axis) {
    fits = !is_static_code(dims[axis]) || dims[axis] == extents[axis];
  }
  if (!fits) fail<ShapeError>("{}: expected {}, found {}", op, Sizes{dims, true}, Sizes{extents});
}

inline void check_same_sizes(const char* op, const Extents& a, const Extents& b) {
  if (a != b) fail<ShapeError>("{}: sizes differ: {} and {}", op, Sizes{a}, Sizes{b});
}

}  // namespace tfdsl::detail
