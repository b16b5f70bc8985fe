#pragma once

// The innermost loops of a matrix product: a tile of the result is held in registers while the
// whole depth streams past.

#include <algorithm>

#include "tfdsl/backend/api/multiplication.hpp"
#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/simd/packet.hpp"
#include "tfdsl/platform/compiler.hpp"
#include "tfdsl/types/extents.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

/// Three quarters of the registers hold sums; the others hold a row of `b` and an element of `a`.
inline constexpr int tile_rows = 6;
inline constexpr int tile_packets = vector_registers / 8;

template <class T>
inline constexpr Index tile_columns = Index{tile_packets} * lane_count<T>;

/// One row of tiles. The rows that it lacks repeat its last.
template <class T>
struct Strip {
  const T* a[tile_rows];
  T* result[tile_rows];
  Path path;
  Index b_stride;
  /// Whether the rows of `b` can be read in whole packets. They must, unless masks are cheap.
  bool is_padded;
  /// Whether the result is too large to be in the nearest cache.
  bool is_far;
  /// What the sums start from: the result itself, or the bias, or with neither zeros.
  bool accumulates;
  const T* bias;
};

/// `f(row, packet)` for each sum of a tile, unrolled so that the sums stay in registers. Under
/// clang `flatten` inlines only direct calls, so what a tile calls through others is marked too.
template <int Rows, int Packets, class F>
[[gnu::always_inline]] inline void for_each_sum(const F& f) {
#pragma GCC unroll 8
  for (int row = 0; row < Rows; ++row) {
#pragma GCC unroll 8
    for (int p = 0; p < Packets; ++p) f(row, p);
  }
}

template <bool Unrolled, class F>
[[gnu::always_inline]] inline void repeat(Index count, const F& f) {
  if constexpr (Unrolled) {  // NOLINT(bugprone-branch-clone): the pragma differs
                             // Unrolled by hand, it would run out of registers under g++.
#pragma GCC unroll 4
    for (; count > 0; --count) f();
  } else {
    for (; count > 0; --count) f();
  }
}

/// The tile that begins at `column`, and whose last packet has `last` lanes. The loop is bound by
/// the count of instructions when the core is shared, so the usual tile has no mask and is
/// unrolled.
template <class T, int Rows, int Packets, bool Masked>
[[gnu::flatten, gnu::noinline]] void multiply_tile(const Strip<T>& strip, const T* b, Index column,
                                                   Index last) {
  constexpr Index lanes = lane_count<T>;
  const auto place = [=](int p, Index first) {
    return Place<T>{first + p * lanes, p + 1 < Packets ? lanes : last};
  };
  Lanes<T> sums[Rows][Packets];
  const T* a[Rows];
  for_each_sum<Rows, 1>([&](int row, int /*p*/) { a[row] = strip.a[row]; });
  if (strip.accumulates) {
    for_each_sum<Rows, Packets>(
        [&](int row, int p) { sums[row][p] = place(p, column).load(strip.result[row]); });
  } else {
    for_each_sum<1, Packets>([&](int /*row*/, int p) {
      sums[0][p] = strip.bias != nullptr ? place(p, column).load(strip.bias) : splat(T{});
    });
    for_each_sum<Rows, Packets>([&](int row, int p) { sums[row][p] = sums[0][p]; });
  }
  if (strip.is_far) {
    for_each_sum<Rows, 1>(
        [&](int row, int /*p*/) { prefetch(strip.result[row] + column, Packets * lanes); });
  }
  const Index a_step = strip.path.step;
  const Index b_step = strip.b_stride;
  const Index* start = strip.path.starts;
  const Index* const end = start + strip.path.runs;
  do {
    Index at = *start;
    const auto step = [&]() TFDSL_INLINE_LAMBDA {
      Lanes<T> right[Packets];
#pragma GCC unroll 8
      for (int p = 0; p < Packets; ++p)
        right[p] = Masked ? place(p, 0).load(b) : load(b + p * lanes);
      for_each_sum<Rows, Packets>([&](int row, int p) {
        sums[row][p] = multiply_add(splat(a[row][at]), right[p], sums[row][p]);
      });
      at += a_step;
      b += b_step;
    };
    repeat<Vectorised<T> && (Rows > 2) && !Masked>(strip.path.length, step);
  } while (++start != end);
  for_each_sum<Rows, Packets>(
      [&](int row, int p) { place(p, column).store(strip.result[row], sums[row][p]); });
}

template <class T, int Packets, bool Masked>
void multiply_rows(const Strip<T>& strip, const T* b, Index column, Index rows, Index last) {
  if (rows > 4) return multiply_tile<T, 6, Packets, Masked>(strip, b, column, last);
  if (rows > 2) return multiply_tile<T, 4, Packets, Masked>(strip, b, column, last);
  multiply_tile<T, 2, Packets, Masked>(strip, b, column, last);
}

/// At most `tile_rows` by `tile_columns`, and not empty.
template <class T, int Packets = tile_packets>
void multiply_any_tile(const Strip<T>& strip, const T* b, Index column, Index rows, Index columns) {
  const Index last = columns - (Packets - 1) * Index{lane_count<T>};
  if constexpr (Packets > 1) {
    if (last <= 0) return multiply_any_tile<T, Packets - 1>(strip, b, column, rows, columns);
  }
  if constexpr (has_cheap_masks && Vectorised<T>) {
    if (!strip.is_padded && last < lane_count<T>)
      return multiply_rows<T, Packets, true>(strip, b, column, rows, last);
  }
  multiply_rows<T, Packets, false>(strip, b, column, rows, last);
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET
