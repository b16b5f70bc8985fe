#pragma once

// The innermost loops of a matrix product: a tile of the result is held in registers while the
// whole depth streams past.

#include <algorithm>
#include <type_traits>

#include "tfdsl/backend/cpu/copy.hpp"
#include "tfdsl/backend/cpu/packet.hpp"
#include "tfdsl/types/extents.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

/// Three quarters of the registers hold sums; the others hold a row of `b` and an element of `a`.
inline constexpr int tile_rows = 6;
inline constexpr int tile_packets = vector_registers / 8;

template <class T>
inline constexpr Index tile_columns = Index{tile_packets} * lane_count<T>;

/// `result = start + a * b`. The rows of `b` can be read in whole packets.
template <class T>
struct Tile {
  Strided<const T> a;
  const T* b;
  Index b_stride;
  /// Null for zeros.
  const T* start;
  Index start_stride;
  T* result;
  Index result_stride;
  Index columns;
  Index depth;
};

template <class T, int Rows, int Packets>
[[gnu::flatten, gnu::noinline]] void multiply_whole_tile(const Tile<T>& tile) {
  constexpr Index lanes = lane_count<T>;
  Lanes<T> sums[Rows][Packets];
#pragma GCC unroll 8
  for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 8
    for (int p = 0; p < Packets; ++p) {
      sums[row][p] = tile.start == nullptr ? splat(T{})
                                           : load(tile.start + row * tile.start_stride + p * lanes);
    }
  }
  const T* a = tile.a.data;
  const T* b = tile.b;
  const Index a_row = tile.a.row_stride;
  const Index a_step = tile.a.column_stride;
  const Index b_step = tile.b_stride;
  for (Index k = tile.depth; k > 0; --k, a += a_step, b += b_step) {
    Lanes<T> right[Packets];
#pragma GCC unroll 8
    for (int p = 0; p < Packets; ++p) right[p] = load(b + p * lanes);
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row) {
      const Lanes<T> left = splat(a[row * a_row]);
#pragma GCC unroll 8
      for (int p = 0; p < Packets; ++p) sums[row][p] = multiply_add(left, right[p], sums[row][p]);
    }
  }
  T* const result = tile.result;
  const Index result_stride = tile.result_stride;
#pragma GCC unroll 8
  for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 8
    for (int p = 0; p < Packets; ++p) store(result + row * result_stride + p * lanes, sums[row][p]);
  }
}

/// Covers up to `tile_rows` rows with tiles of 6, 4, 2 and 1.
template <class T, int Packets>
void multiply_rows(Tile<T> tile, Index rows) {
  while (rows > 0) {
    const Index taken = rows >= 4 ? 4 : std::min<Index>(rows, 2);
    if (taken == 4) multiply_whole_tile<T, 4, Packets>(tile);
    if (taken == 2) multiply_whole_tile<T, 2, Packets>(tile);
    if (taken == 1) multiply_whole_tile<T, 1, Packets>(tile);
    tile.a = tile.a.from(taken, 0);
    if (tile.start != nullptr) tile.start += taken * tile.start_stride;
    tile.result += taken * tile.result_stride;
    rows -= taken;
  }
}

template <class T, int Packets = tile_packets>
void multiply_packets(const Tile<T>& tile, Index rows, Index packets) {
  if constexpr (Packets > 1) {
    if (packets < Packets) return multiply_packets<T, Packets - 1>(tile, rows, packets);
  }
  if (rows == tile_rows) return multiply_whole_tile<T, tile_rows, Packets>(tile);
  multiply_rows<T, Packets>(tile, rows);
}

/// A tile that ends within a packet is computed aside, in whole packets.
template <class T>
[[gnu::noinline]] void multiply_ragged_tile(const Tile<T>& tile, Index rows) {
  constexpr Index lanes = lane_count<T>;
  const Index whole = tile.columns / lanes * lanes;
  T aside[tile_rows][tile_columns<T>];
  Tile<T> padded = tile;
  padded.result = aside[0];
  padded.result_stride = tile_columns<T>;
  if (tile.start != nullptr) {
    padded.start = padded.result;
    padded.start_stride = padded.result_stride;
    for (Index row = 0; row < rows; ++row) {
      const T* start = tile.start + row * tile.start_stride;
      for (Index i = 0; i < whole; i += lanes) store(aside[row] + i, load(start + i));
      store(aside[row] + whole, load_first(start + whole, tile.columns - whole));
    }
  }
  multiply_packets(padded, rows, whole / lanes + 1);
  for (Index row = 0; row < rows; ++row) {
    T* result = tile.result + row * tile.result_stride;
    for (Index i = 0; i < whole; i += lanes) store(result + i, load(aside[row] + i));
    store_first(result + whole, load(aside[row] + whole), tile.columns - whole);
  }
}

/// At most `tile_rows` by `tile_columns`.
template <class T>
void multiply_tile(const Tile<T>& tile, Index rows) {
  if (tile.columns % lane_count<T> != 0) return multiply_ragged_tile(tile, rows);
  multiply_packets(tile, rows, tile.columns / lane_count<T>);
}

/// The last columns of a single row, fewer than a packet. Four sums hide each other's latency.
template <class T>
void multiply_row_end(const Tile<T>& row) {
  constexpr int chains = 4;
  Lanes<T> sums[chains] = {row.start == nullptr ? splat(T{}) : load_first(row.start, row.columns),
                           splat(T{}), splat(T{}), splat(T{})};
  const auto add_step = [&](Lanes<T>& sum, Index k, const Lanes<T>& right) {
    sum = multiply_add(splat(row.a.data[k * row.a.column_stride]), right, sum);
  };
  // A whole packet may be read wherever it ends inside the matrix: its spare lanes are dropped.
  const Index safe = row.depth - (lane_count<T> - 1) / row.b_stride - 1;
  Index k = 0;
  for (; k + chains <= safe; k += chains) {
#pragma GCC unroll 4
    for (int i = 0; i < chains; ++i) add_step(sums[i], k + i, load(row.b + (k + i) * row.b_stride));
  }
  for (; k < row.depth; ++k) {
    add_step(sums[0], k, load_first(row.b + k * row.b_stride, row.columns));
  }
  constexpr formula::Add plus;
  store_first(row.result,
              compute(plus, compute(plus, sums[0], sums[1]), compute(plus, sums[2], sums[3])),
              row.columns);
}

/// A single row of any width reads each element of `b` once, so nothing is worth packing.
template <class T>
[[gnu::flatten]] void multiply_row(Tile<T> row) {
  const auto cover = [&]<int Packets>(std::integral_constant<int, Packets>) {
    for (constexpr Index width = Index{Packets} * lane_count<T>; row.columns >= width;) {
      multiply_whole_tile<T, 1, Packets>(row);
      if (row.start != nullptr) row.start += width;
      row.b += width;
      row.result += width;
      row.columns -= width;
    }
  };
  cover(std::integral_constant<int, 8>{});
  cover(std::integral_constant<int, 4>{});
  cover(std::integral_constant<int, 2>{});
  cover(std::integral_constant<int, 1>{});
  if (row.columns > 0) multiply_row_end(row);
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET
