#pragma once

// Copies between consecutive elements and strided views.

#include <algorithm>
#include <cstdlib>

#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/packet.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/storage/layout.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

/// A matrix anywhere in memory.
template <class T>
struct Strided {
  T* data;
  Index row_stride;
  Index column_stride;

  [[nodiscard]] Strided from(Index row, Index column) const {
    return {data + row * row_stride + column * column_stride, row_stride, column_stride};
  }
};

/// Rows that are too short for a loop of their own are copied a column at a time.
template <class To, class From>
[[gnu::noinline]] void copy_matrix(Strided<const From> from, Strided<To> to, Index rows,
                                   Index columns) {
  constexpr Index short_row = 8;
  constexpr Index rows_at_once = 128;
  if (columns >= short_row || rows < columns) {
    for (Index row = 0; row < rows; ++row) {
      copy_run(from.from(row, 0).data, from.column_stride, to.from(row, 0).data, to.column_stride,
               columns);
    }
    return;
  }
  for (Index row = 0; row < rows; row += rows_at_once) {
    for (Index column = 0; column < columns; ++column) {
      copy_run(from.from(row, column).data, from.row_stride, to.from(row, column).data,
               to.row_stride, std::min(rows_at_once, rows - row));
    }
  }
}

/// Covers the elements [first, first + count) of a collapsed view with matrices, in order:
/// `visit(where it is in the view, where among consecutive elements, rows, columns)`.
template <class T, class U, class Visit>
void for_each_matrix(T* view, const Layout& layout, Index first, Index count, U* flat,
                     Visit visit) {
  const Index row_stride = layout.strides[std::max(layout.strides.rank - 2, 0)];
  for (Cursor cursor(layout, first); count > 0;) {
    const Index columns = cursor.run(count);
    const Index rows = cursor.runs(count);
    visit(Strided<T>{view + cursor.offset(), row_stride, layout.strides.back()},
          Strided<U>{flat, columns, 1}, rows, columns);
    cursor.advance(columns, rows);
    flat += rows * columns;
    count -= rows * columns;
  }
}

/// The elements [first, first + count) of a collapsed view, converted.
template <class To, class From>
void read_part(const From* from, const Layout& layout, Index first, Index count, To* to) {
  for_each_matrix(from, layout, first, count, to, copy_matrix<To, From>);
}

/// For a `from` whose columns are consecutive, and a `to` whose rows are.
template <class T>
void transpose_tile(Strided<const T> from, Strided<T> to, Index rows, Index columns) {
  constexpr Index side = lane_count<T>;
  const Index height = side > 1 ? rows / side * side : 0;
  const Index width = height > 0 ? columns / side * side : 0;
  for (Index row = 0; row < height; row += side) {
    for (Index column = 0; column < width; column += side) {
      transpose_square(from.from(row, column).data, from.column_stride, to.from(row, column).data,
                       to.row_stride);
    }
  }
  if (width < columns) copy_matrix(from.from(0, width), to.from(0, width), height, columns - width);
  if (height < rows) copy_matrix(from.from(height, 0), to.from(height, 0), rows - height, columns);
}

/// Reads a collapsed view whose consecutive elements lie along `axis`, which is not the last, in
/// tiles that use whole cache lines on both sides.
template <class T>
void read_transposed(const T* from, const Layout& view, int axis, T* to) {
  const int last = view.extents.rank - 1;
  const Index rows = view.extents[axis];
  const Index columns = view.extents[last];
  constexpr Index side = 32;
  const Index height = std::min(rows, side * divide_up(side, columns));
  const Index width = std::min(columns, side * divide_up(side, rows));

  const Layout target = row_major(view.extents);
  const auto corners = [&](Layout tiles) {
    tiles.extents = tiles.extents.with(axis, divide_up(rows, height));
    tiles.extents[last] = divide_up(columns, width);
    tiles.strides[axis] *= height;
    tiles.strides[last] *= width;
    return tiles;
  };
  const Layout sources = corners(view);
  const Layout targets = corners(target);
  parallel_for(sources.extents.count(), 2 * grain_for(height * width), [&](Index begin, Index end) {
    Cursor source(sources, begin);
    for (Cursor place(targets, begin); begin < end; ++begin, source.advance(1), place.advance(1)) {
      transpose_tile<T>({from + source.offset(), 1, view.strides[last]},
                        {to + place.offset(), target.strides[axis], 1},
                        std::min(height, rows - place.position(axis) * height),
                        std::min(width, columns - place.position(last) * width));
    }
  });
}

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

/// Copies a view of `from` to consecutive elements.
template <class T>
void read_view(On<Cpu> /*device*/, const T* from, const Layout& view, T* to) {
  const Index count = view.extents.count();
  if (count == 0) return;
  const Layout layout = collapse(view);
  for (int axis = 0; axis < layout.strides.rank - 1 && std::abs(layout.strides.back()) > 1;
       ++axis) {
    if (layout.strides[axis] == 1) return cpu::read_transposed(from, layout, axis, to);
  }
  cpu::parallel_for(count, 2 * cpu::parallel_grain, [&](Index begin, Index end) {
    cpu::read_part(from, layout, begin, end - begin, to + begin);
  });
}

/// Copies consecutive elements to a view of `to`.
template <class T>
void write_view(On<Cpu> /*device*/, const T* from, T* to, const Layout& view) {
  const Layout layout = collapse(view);
  const auto copy = [](cpu::Strided<T> target, cpu::Strided<const T> source, Index rows,
                       Index columns) { cpu::copy_matrix(source, target, rows, columns); };
  cpu::parallel_for(view.extents.count(), 2 * cpu::parallel_grain, [&](Index begin, Index end) {
    cpu::for_each_matrix(to, layout, begin, end - begin, from + begin, copy);
  });
}

}  // namespace tfdsl::detail
