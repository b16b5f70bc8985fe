#pragma once

// The product of a single row reads each element of the matrix once, so nothing is worth packing.

#include <algorithm>
#include <cstddef>

#include "tfdsl/backend/cpu/maps/copy.hpp"
#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/simd/packet.hpp"
#include "tfdsl/backend/cpu/threads.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

/// `result = start + a * b`, for consecutive elements of `a`. A null `start` is zeros.
template <class T>
struct RowProduct {
  const T* a;
  Strided<const T> b;
  const T* start;
  T* result;
  Index columns;
  Index depth;

  [[nodiscard]] RowProduct part(Index begin, Index end) const {
    return {a,
            b.from(0, begin),
            start == nullptr ? nullptr : start + begin,
            result + begin,
            end - begin,
            depth};
  }
};

/// Sums that are under way at once, which hide each other's latency.
inline constexpr int row_sums = 8;

/// `Packets` from `column`, of which the last has `last` lanes. The fewer they are, the more chains
/// share the depth.
template <class T, int Packets>
[[gnu::flatten, gnu::noinline]] void multiply_row_packets(const RowProduct<T>& row, Index column,
                                                          Index last) {
  constexpr Index lanes = lane_count<T>;
  constexpr int chains = row_sums / Packets;
  const auto place = [=](int p) { return Place<T>{p * lanes, p + 1 < Packets ? lanes : last}; };
  Lanes<T> sums[chains * Packets];
#pragma GCC unroll 8
  for (int i = 0; i < chains * Packets; ++i) {
    sums[i] = i < Packets && row.start != nullptr ? place(i).load(row.start + column) : splat(T{});
  }
  const T* b = row.b.data + column;
  const auto step = [&](int chain, Index k) {
#pragma GCC unroll 8
    for (int p = 0; p < Packets; ++p) {
      Lanes<T>& sum = sums[chain * Packets + p];
      sum = multiply_add(splat(row.a[k]), place(p).load(b), sum);
    }
    b += row.b.row_stride;
  };
  Index k = 0;
  for (; k + chains <= row.depth; k += chains) {
#pragma GCC unroll 8
    for (int chain = 0; chain < chains; ++chain) step(chain, k + chain);
  }
  for (; k < row.depth; ++k) step(0, k);
#pragma GCC unroll 8
  for (int i = chains * Packets - 1; i >= Packets; --i) {
    Lanes<T>& parent = sums[i / Packets / 2 * Packets + i % Packets];
    parent = add(parent, sums[i]);
  }
#pragma GCC unroll 8
  for (int p = 0; p < Packets; ++p) place(p).store(row.result + column, sums[p]);
}

/// For a `b` whose rows are consecutive. What is left of them after `Packets` at a time takes one
/// more pass.
template <class T, int Packets = row_sums>
[[gnu::always_inline]] inline void add_scaled_rows(const RowProduct<T>& row, Index column = 0) {
  constexpr Index lanes = lane_count<T>;
  for (; row.columns - column > (Packets - 1) * lanes; column += Packets * lanes) {
    multiply_row_packets<T, Packets>(row, column,
                                     std::min(lanes, row.columns - column - (Packets - 1) * lanes));
  }
  if constexpr (Packets > 1) add_scaled_rows<T, Vectorised<T> ? Packets - 1 : 1>(row, column);
}

/// For a `b` whose columns are consecutive.
template <class T>
[[gnu::flatten, gnu::noinline]] void dot_columns(const RowProduct<T>& row) {
  constexpr int together = 4;
  for (Index first = 0; first < row.columns; first += together) {
    const T* columns[together];
    Lanes<T> sums[together];
#pragma GCC unroll 4
    for (int i = 0; i < together; ++i) {
      columns[i] = row.b.from(0, std::min(first + i, row.columns - 1)).data;
      sums[i] = splat(T{});
    }
    for_each_place<T>(row.depth, [&](Place<T> at) {
#pragma GCC unroll 4
      for (int i = 0; i < together; ++i)
        sums[i] = multiply_add(at.load(row.a), at.load(columns[i]), sums[i]);
    });
#pragma GCC unroll 4
    for (int i = 0; i < together; ++i) {
      if (first + i == row.columns) break;
      row.result[first + i] =
          add(sum_of_lanes(sums[i]), row.start == nullptr ? T{} : row.start[first + i]);
    }
  }
}

/// A large `b` comes from memory, so it is read a few rows at a time, in order.
template <class T>
void stream_rows(RowProduct<T> row) {
  constexpr Index rows_at_once = 8;
  for (Index left = row.depth; left > 0; left -= rows_at_once) {
    row.depth = std::min(left, rows_at_once);
    add_scaled_rows(row);
    row.a += row.depth;
    row.b = row.b.from(row.depth, 0);
    row.start = row.result;
  }
}

/// Threads take slabs of whole rows, which lie together in memory, and the slabs' sums are then
/// added. The sizes alone decide the cuts, so the count of threads changes no bit.
template <class T>
[[gnu::noinline]] void multiply_long_row(const RowProduct<T>& whole) {
  if (whole.b.column_stride != 1) {
    return parallel_for(whole.columns, 4 * grain_for(4 * whole.depth),
                        [&](Index begin, Index end) { dot_columns(whole.part(begin, end)); });
  }
  const Index slabs = std::clamp<Index>(whole.depth / 64, 1, 8);
  const Index parts = divide_up(whole.columns, 8192 / Index{sizeof(T)});
  const Index stride = round_up(whole.columns, Index{lane_count<T>});
  const Scratch<T> sums((slabs - 1) * stride);
  parallel_tasks(slabs * parts, team.size(), [&](Index task, int /*member*/) {
    const Index slab = task / parts;
    const Range rows = share(whole.depth, 8, slab, slabs);
    const Range columns = share(whole.columns, 8 * lane_count<T>, task % parts, parts);
    const RowProduct<T> own{whole.a + rows.begin,
                            whole.b.from(rows.begin, 0),
                            slab == 0 ? whole.start : nullptr,
                            slab == 0 ? whole.result : sums.data() + (slab - 1) * stride,
                            whole.columns,
                            rows.size()};
    stream_rows(own.part(columns.begin, columns.end));
  });
  for (Index slab = 1; slab < slabs; ++slab)
    map_run(add, whole.result, whole.columns, whole.result, sums.data() + (slab - 1) * stride);
}

template <class T>
[[gnu::always_inline]] inline void multiply_row(const RowProduct<T>& row) {
  if (row.depth * row.columns >= 4 * parallel_grain) return multiply_long_row(row);
  row.b.column_stride == 1 ? add_scaled_rows(row) : dot_columns(row);
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET
