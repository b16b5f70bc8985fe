#pragma once

// The innermost loops of a matrix product: a tile of the result is held in registers while the
// whole depth streams past.

#include <algorithm>

#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/packet.hpp"
#include "tfdsl/types/extents.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

/// Three quarters of the registers hold sums; the others hold a row of `b` and an element of `a`.
inline constexpr int tile_rows = 6;
inline constexpr int tile_packets = vector_registers / 8;

template <class T>
inline constexpr Index tile_columns = Index{tile_packets} * lane_count<T>;

inline constexpr Index no_offset = 0;

/// How the depth leads through a row of `a`: `runs` of `length` elements, which lie `step` apart.
/// A matrix has one run. A convolution has one for each line of its window, and so needs no copy of
/// the patches.
struct Path {
  Index length;
  Index step;
  Index runs = 1;
  const Index* starts = &no_offset;

  [[nodiscard]] Index depth() const { return runs * length; }
};

/// One row of tiles. The rows that it lacks repeat its last.
template <class T>
struct Strip {
  const T* a[tile_rows];
  T* result[tile_rows];
  Path path;
  /// Unless masks are free, the rows of `b` are read in whole packets.
  Index b_stride;
  /// What the sums start from: the result itself, or the bias, or with neither zeros.
  bool accumulates;
  const T* bias;
};

/// `f(row, packet)` for each sum of a tile, unrolled so that the sums stay in registers.
template <int Rows, int Packets, class F>
void for_each_sum(const F& f) {
#pragma GCC unroll 8
  for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 8
    for (int p = 0; p < Packets; ++p) f(row, p);
  }
}

/// The tile that begins at `column`, and whose last packet has `last` lanes.
template <class T, int Rows, int Packets>
[[gnu::flatten, gnu::noinline]] void multiply_tile(const Strip<T>& strip, const T* b, Index column,
                                                   Index last) {
  constexpr Index lanes = lane_count<T>;
  const auto place = [=](int p, Index first) {
    return Place<T>{first + p * lanes, p + 1 < Packets ? lanes : last};
  };
  Lanes<T> sums[Rows][Packets];
  const T* a[Rows];
#pragma GCC unroll 8
  for (int row = 0; row < Rows; ++row) {
    a[row] = strip.a[row];
    prefetch(strip.result[row] + column, Packets * lanes);
  }
  for_each_sum<Rows, Packets>([&](int row, int p) { sums[row][p] = splat(T{}); });
  if (strip.accumulates || strip.bias != nullptr) {
    for_each_sum<Rows, Packets>([&](int row, int p) {
      sums[row][p] = place(p, column).load(strip.accumulates ? strip.result[row] : strip.bias);
    });
  }
  const Index a_step = strip.path.step;
  const Index b_step = strip.b_stride;
  const Index* start = strip.path.starts;
  const Index* const end = start + strip.path.runs;
  do {
    Index at = *start;
    Index left = strip.path.length;
    do {
      Lanes<T> right[Packets];
#pragma GCC unroll 8
      for (int p = 0; p < Packets; ++p)
        right[p] = has_free_masks ? place(p, 0).load(b) : load(b + p * lanes);
      for_each_sum<Rows, Packets>([&](int row, int p) {
        sums[row][p] = multiply_add(splat(a[row][at]), right[p], sums[row][p]);
      });
      at += a_step;
      b += b_step;
    } while (--left > 0);
  } while (++start != end);
  for_each_sum<Rows, Packets>(
      [&](int row, int p) { place(p, column).store(strip.result[row], sums[row][p]); });
}

/// At most `tile_rows` by `tile_columns`, and not empty.
template <class T, int Packets = tile_packets>
void multiply_any_tile(const Strip<T>& strip, const T* b, Index column, Index rows, Index columns) {
  const Index last = columns - (Packets - 1) * Index{lane_count<T>};
  if constexpr (Packets > 1) {
    if (last <= 0) return multiply_any_tile<T, Packets - 1>(strip, b, column, rows, columns);
  }
  if (rows > 4) return multiply_tile<T, 6, Packets>(strip, b, column, last);
  if (rows > 2) return multiply_tile<T, 4, Packets>(strip, b, column, last);
  multiply_tile<T, 2, Packets>(strip, b, column, last);
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET
