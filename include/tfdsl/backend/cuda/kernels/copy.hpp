#pragma once

// Copies between a strided view and consecutive elements.

#include <span>

#include "tfdsl/backend/cuda/runtime/launch.hpp"

namespace tfdsl::detail {
namespace gpu {

inline constexpr Source view_source{"copy_view", "", R"cuda(
KERNEL void copy_view(const T* from, T* to, I count, const View __grid_constant__ view,
                      bool writes_view) {
  const I i = thread_number();
  if (i >= count) return;
  const I offset = view.offset(i);
  to[writes_view ? offset : i] = from[writes_view ? i : offset];
}
)cuda"};

/// A block turns a square in shared memory, so that both its reads and its writes are consecutive.
inline constexpr Source transpose_source{"transpose", "", R"cuda(
KERNEL void transpose(const T* from, T* to, const View __grid_constant__ sources,
                      const View __grid_constant__ targets, I rows, I columns, I column_stride,
                      I row_stride) {
  __shared__ T square[32][33];
  const I across = (columns + 31) / 32, down = (rows + 31) / 32, block = blockIdx.x;
  const I left = block % across * 32, top = block / across % down * 32;
  from += sources.offset(block / across / down);
  to += targets.offset(block / across / down);
  const int lane = threadIdx.x % 32;
  for (int line = threadIdx.x / 32; line < 32; line += 8) {
    if (top + lane < rows && left + line < columns) {
      square[line][lane] = from[(left + line) * column_stride + top + lane];
    }
  }
  __syncthreads();
  for (int line = threadIdx.x / 32; line < 32; line += 8) {
    if (top + line < rows && left + lane < columns) {
      to[(top + line) * row_stride + left + lane] = square[lane][line];
    }
  }
}
)cuda"};

/// Says whether the collapsed `view` is a transposition that is worth whole squares.
inline bool read_transposed(const void* from, const Layout& view, void* to, Index size) {
  const int last = view.extents.rank - 1;
  const auto axis = static_cast<int>(std::ranges::find(view.strides, 1) - view.strides.begin());
  if (axis >= last || std::abs(view.strides[last]) <= 1) return false;
  const Index rows = view.extents[axis];
  const Index columns = view.extents[last];
  if (std::min(rows, columns) < 16) return false;
  const Extents planes = view.extents.with(axis, 1).with(last, 1);
  const Extents steps = row_major(view.extents).strides;
  launch(transpose_source, {word_of(size), std::max(View(view).reach(), view.extents.count())},
         planes.count() * divide_up(rows, 32) * divide_up(columns, 32) * block_threads, from, to,
         View(collapse({planes, view.strides})), View(collapse({planes, steps})), rows, columns,
         view.strides[last], steps[axis]);
  return true;
}

/// Elements of `size` bytes. A view whose last axis is consecutive moves in wider words.
inline void copy_view(const void* from, void* to, Layout layout, Index size, bool writes_view) {
  if (layout.extents.count() == 0) return;
  layout = collapse(layout);
  if (writes_view) {
    to = advanced(to, layout.offset * size);
  } else {
    from = advanced(from, layout.offset * size);
    if (read_transposed(from, layout, to, size)) return;
  }
  const int last = layout.extents.rank - 1;
  Index word = layout.strides[last] == 1
                   ? common_size(widest_load, from, to, layout.extents[last] * size)
                   : size;
  for (int axis = 0; axis < last; ++axis) word = common_size(word, layout.strides[axis] * size);

  const Index together = word / size;
  for (int axis = 0; axis < last; ++axis) layout.strides[axis] /= together;
  layout.extents[last] /= together;
  const View view(layout);
  const Index count = layout.extents.count();
  launch(view_source, {word_of(word), view.reach()}, count, from, to, count, view, writes_view);
}

}  // namespace gpu

template <class T>
void read_view(On<Cuda> /*device*/, const T* from, const Layout& view, T* to) {
  gpu::copy_view(from, to, view, sizeof(T), false);
}

template <class T>
void write_view(On<Cuda> /*device*/, const T* from, T* to, const Layout& view) {
  gpu::copy_view(from, to, view, sizeof(T), true);
}

template <class T>
void join_columns(On<Cuda> device, std::span<const Columns<T>> parts, Index rows, T* to) {
  Index width = 0;
  for (const Columns<T>& part : parts) width += part.count;
  for (Index left = 0; const auto& [data, count] : parts) {
    write_view(device, data, to, slice_layout(extents_of(rows, width), 1, left, count));
    left += count;
  }
}

}  // namespace tfdsl::detail
