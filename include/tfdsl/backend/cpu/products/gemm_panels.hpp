#pragma once

// The right side of a product, laid out for the tiles.

#include <algorithm>

#include "tfdsl/backend/cpu/maps/copy.hpp"
#include "tfdsl/backend/cpu/products/gemm_tile.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

/// A matrix as panels of `tile_columns`, whose rows can be read in whole packets. Only a position
/// at the left edge of a panel may be asked for.
template <class T>
using Panels = Strided<const T>;

/// The elements that `pack_panels` needs.
template <class T>
constexpr Index packed_size(Index depth, Index columns) {
  return depth * round_up(columns, tile_columns<T>);
}

/// Into panels whose rows lie `stride` apart.
template <class T>
void pack_rows(Strided<const T> b, Index depth, Index columns, T* room, Index stride) {
  constexpr Index lanes = lane_count<T>;
  constexpr Index width = tile_columns<T>;
  const Index whole = columns / lanes * lanes;
  for (Index k = 0; k < depth; ++k) {
    const T* row = b.from(k, 0).data;
    T* to = room + k * stride;
    if (k + 8 < depth) prefetch(b.from(k + 8, 0).data, columns);
    Index column = 0;
    for (; column + width <= columns; column += width, to += width * depth) {
#pragma GCC unroll 4
      for (Index i = 0; i < width; i += lanes) store(to + i, load(row + column + i));
    }
    for (; column < whole; column += lanes, to += lanes) store(to, load(row + column));
    if (whole < columns) store(to, load_first(row + whole, columns - whole));
  }
}

template <class T>
void pack_columns(Strided<const T> b, Index depth, Index columns, T* room, Index stride) {
  constexpr Index lanes = lane_count<T>;
  constexpr Index width = tile_columns<T>;
  for (Index column = 0; column < columns; column += lanes) {
    T* const to = room + column / width * width * depth + column % width;
    for (Index k = 0; k < depth; k += lanes) {
      const T* from = b.from(k, column).data;
      if (column + lanes <= columns && k + lanes <= depth) {
        transpose_square(from, b.column_stride, to + k * stride, stride);
      } else {
        transpose_corner(from, b.column_stride, std::min(lanes, columns - column),
                         std::min(lanes, depth - k), to + k * stride, stride);
      }
    }
  }
}

/// Copies [depth, columns] of `b`, whose rows or columns are consecutive, and pads the last packet
/// with zeros.
template <class T>
[[gnu::flatten, gnu::noinline]] Panels<T> pack_panels(Strided<const T> b, Index depth,
                                                      Index columns, T* room) {
  constexpr Index lanes = lane_count<T>;
  const Index stride = std::min(tile_columns<T>, round_up(columns, lanes));
  b.column_stride == 1 ? pack_rows(b, depth, columns, room, stride)
                       : pack_columns(b, depth, columns, room, stride);
  return {room, stride, depth};
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET
