#pragma once

// Copies between consecutive elements and strided views.

#include <algorithm>
#include <cstdlib>
#include <span>

#include "tfdsl/backend/api/multiplication.hpp"
#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/simd/packet.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/storage/layout.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

template <class To, class From>
void copy_strided(const From* __restrict from, Index from_stride, To* __restrict to,
                  Index to_stride, Index count) {
#pragma GCC unroll 4
  for (Index i = 0; i < count; ++i) to[i * to_stride] = convert<To>(from[i * from_stride]);
}

/// Rows that are too short for a loop of their own are copied a column at a time.
template <class To, class From>
[[gnu::flatten, gnu::noinline]] void copy_matrix(Strided<const From> from, Strided<To> to,
                                                 Index rows, Index columns) {
  constexpr Index short_row = 8;
  constexpr Index rows_at_once = 128;
  const auto each_row = [&](auto copy) {
    for (Index row = 0; row < rows; ++row) copy(from.from(row, 0).data, to.from(row, 0).data);
  };
  if (columns < short_row && rows > columns) {
    for (Index row = 0; row < rows; row += rows_at_once) {
      for (Index column = 0; column < columns; ++column) {
        copy_strided(from.from(row, column).data, from.row_stride, to.from(row, column).data,
                     to.row_stride, std::min(rows_at_once, rows - row));
      }
    }
  } else if (to.column_stride == 1 && from.column_stride == 1) {
    each_row([=](const From* source, To* target) { copy_run(source, target, columns); });
  } else if (to.column_stride == 1 && from.column_stride == 0) {
    each_row(
        [=](const From* source, To* target) { fill_run(target, columns, convert<To>(*source)); });
  } else {
    each_row([=](const From* source, To* target) {
      copy_strided(source, from.column_stride, target, to.column_stride, columns);
    });
  }
}

/// Whether the last two axes of a collapsed view hold too little to be copied as a matrix.
inline bool has_small_planes(const Layout& view) {
  return view.extents.rank > 2 &&
         view.extents.count(view.extents.rank - 2, view.extents.rank) <= 128;
}

/// Covers the next `count` elements of a view with matrices:
/// `visit(where it is in the view, where among consecutive elements, rows, columns)`.
template <class T, class U, class Visit>
void for_each_matrix(T* view, Cursor& cursor, Index count, U* flat, Visit visit) {
  const auto& [extents, strides, offset] = cursor.layout();
  const int last = extents.rank - 1;
  const bool is_stacked = has_small_planes(cursor.layout());
  while (count > 0) {
    T* const corner = view + cursor.offset();
    Index covered = cursor.run(count);
    if (const Index planes = is_stacked ? std::min<Index>(cursor.whole(last - 2, count), 64) : 0;
        planes > 0) {
      // The same row of many planes is one matrix.
      const Index area = extents[last - 1] * extents[last];
      for (Index row = 0; row < extents[last - 1]; ++row) {
        visit(Strided<T>{corner + row * strides[last - 1], strides[last - 2], strides[last]},
              Strided<U>{flat + row * extents[last], area, 1}, planes, extents[last]);
      }
      cursor.advance_along(last - 2, planes);
      covered = planes * area;
    } else if (const Index rows = last > 0 ? cursor.whole(last - 1, count) : 0; rows > 0) {
      visit(Strided<T>{corner, strides[last - 1], strides[last]}, Strided<U>{flat, covered, 1},
            rows, covered);
      cursor.advance_along(last - 1, rows);
      covered *= rows;
    } else {
      visit(Strided<T>{corner, 0, strides[last]}, Strided<U>{flat, 0, 1}, 1, covered);
      cursor.advance(covered);
    }
    flat += covered;
    count -= covered;
  }
}

/// The next `count` elements of a view, converted.
template <class To, class From>
void read_part(const From* from, Cursor& cursor, Index count, To* to) {
  for_each_matrix(from, cursor, count, to, copy_matrix<To, From>);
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
  if (count == 1) *to = from[view.offset];
  if (count <= 1) return;
  const Layout layout = collapse(view);
  for (int axis = 0; axis < layout.strides.rank - 1 && std::abs(layout.strides.back()) > 1;
       ++axis) {
    const bool is_near = axis == layout.strides.rank - 2 && cpu::has_small_planes(layout) &&
                         std::min(layout.extents[axis], layout.extents.back()) < 8;
    if (layout.strides[axis] == 1 && !is_near) return cpu::read_transposed(from, layout, axis, to);
  }
  cpu::parallel_for(count, 2 * cpu::parallel_grain, [&](Index begin, Index end) {
    Cursor cursor(layout, begin);
    cpu::read_part(from, cursor, end - begin, to + begin);
  });
}

/// Copies consecutive elements to a view of `to`.
template <class T>
void write_view(On<Cpu> /*device*/, const T* from, T* to, const Layout& view) {
  const Layout layout = collapse(view);
  const auto copy = [](cpu::Strided<T> target, cpu::Strided<const T> source, Index rows,
                       Index columns) { cpu::copy_matrix(source, target, rows, columns); };
  cpu::parallel_for(view.extents.count(), 2 * cpu::parallel_grain, [&](Index begin, Index end) {
    Cursor cursor(layout, begin);
    cpu::for_each_matrix(to, cursor, end - begin, from + begin, copy);
  });
}

/// Puts matrices of `rows` rows side by side. Short rows are written a few at a time from all the
/// parts, so that the result passes through the cache once.
template <class T>
void join_columns(On<Cpu> /*device*/, std::span<const Columns<T>> parts, Index rows, T* to) {
  Index width = 0;
  for (const Columns<T>& part : parts) width += part.count;
  if (rows * width == 0) return;
  if (rows == 1 && width < cpu::parallel_grain) {
    for (const auto& [data, count] : parts)
      cpu::copy_run(data, std::exchange(to, to + count), count);
    return;
  }
  const Index at_once = width < 128 ? 2048 / width : 1;
  cpu::parallel_for(rows * width, 2 * cpu::parallel_grain, [&](Index begin, Index end) {
    while (begin < end) {
      const Index row = begin / width;
      const Index first = begin - row * width;
      const Index last = std::min(width, end - row * width);
      const Index height = first == 0 ? std::clamp<Index>((end - begin) / width, 1, at_once) : 1;
      for (Index left = 0; const auto& [data, count] : parts) {
        const Index from = std::max(first, left);
        if (const Index columns = std::min(last, left + count) - from; columns > 0) {
          cpu::copy_matrix<T, T>({data + row * count + (from - left), count, 1},
                                 {to + row * width + from, width, 1}, height, columns);
        }
        left += count;
      }
      begin += height * (last - first);
    }
  });
}

}  // namespace tfdsl::detail
