#pragma once

// Cuts a matrix product into blocks for the caches and the threads. Each element of the result is
// one chain of multiply-adds in the order of the depth, however the product is cut.

#include <algorithm>
#include <cstring>
#include <utility>

#include "tfdsl/backend/cpu/gemm_tile.hpp"
#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/backend/primitives.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

/// Copies [depth, columns] of `b` into panels of `tile_columns` consecutive columns, and pads the
/// last packet with zeros.
template <class T>
[[gnu::flatten]] void pack_panels(Strided<const T> b, Index depth, Index columns, T* panels) {
  constexpr Index lanes = lane_count<T>;
  constexpr Index width = tile_columns<T>;
  const Index whole = columns / lanes * lanes;
  const auto at = [&](Index k, Index column) {
    return panels + column / width * width * depth + k * width + column % width;
  };
  if (b.column_stride == 1) {
    for (Index k = 0; k < depth; ++k) {
      const T* row = b.from(k, 0).data;
      T* to = panels + k * width;
      Index column = 0;
      for (; column + width <= columns; column += width, to += width * depth) {
#pragma GCC unroll 4
        for (Index i = 0; i < width; i += lanes) store(to + i, load(row + column + i));
      }
      for (; column < whole; column += lanes, to += lanes) store(to, load(row + column));
      if (whole < columns) store(to, load_first(row + whole, columns - whole));
    }
    return;
  }
  const Index whole_depth = depth / lanes * lanes;
  for (Index column = 0; column < columns; column += lanes) {
    T* to = at(0, column);
    Index k = 0;
    for (; column < whole && k < whole_depth; k += lanes) {
      transpose_square(b.from(k, column).data, b.column_stride, to + k * width, width);
    }
    for (const Index count = std::min(lanes, columns - column); k < depth; ++k) {
      store(to + k * width, splat(T{}));
      for (Index i = 0; i < count; ++i) to[k * width + i] = *b.from(k, column + i).data;
    }
  }
}

template <class T>
class BlockedProduct {
 public:
  explicit BlockedProduct(const Product<T>& product) : product_(product) {
    const auto work = static_cast<double>(product.batch * product.rows * product.columns) *
                      static_cast<double>(product.depth);
    members_ = work < threaded_work ? 1 : team.size();
    depth_ = divide_up(product.depth, divide_up(product.depth, max_depth));

    const Index shares = divide_up(members_, product.batch);
    const Index panels = divide_up(product.columns, tile_columns<T>);
    const Index fitting = std::max<Index>(1, block_elements / (depth_ * tile_columns<T>));
    column_blocks_ = divide_up(panels, fitting);
    // Threads that divide the rows each pack all of `b`, but keep to the part of the result that
    // they will meet in the next elementwise op. That wins unless the result is wide.
    const bool by_columns = shares > 1 && product.rows < product.columns;
    if (by_columns) {
      column_blocks_ = std::max(column_blocks_, std::min(4 * shares, divide_up(panels, 2)));
    }
    const bool packs_once = shares > 1 && depth_ == product.depth && column_blocks_ == 1;
    row_blocks_ = by_columns && column_blocks_ >= shares
                      ? 1
                      : std::min(packs_once ? tasks_per_member * shares : shares,
                                 divide_up(product.rows, tile_rows));
    scratch_size_ = divide_up(panels, column_blocks_) * tile_columns<T> * depth_;
  }

  void run() const {
    const Shared<Buffer> scratch = allocate<T>(On<Cpu>{}, members_ * scratch_size_);
    PoolVector<Panels> panels(static_cast<std::size_t>(members_));
    const Index blocks = row_blocks_ * column_blocks_;
    parallel_tasks(product_.batch * blocks, members_, [&](Index task, int member) {
      Panels& own = panels[static_cast<std::size_t>(member)];
      own.data = static_cast<T*>(scratch->data) + member * scratch_size_;
      const Index block = task % blocks;
      run_block(task / blocks, share(product_.rows, tile_rows, block / column_blocks_, row_blocks_),
                share(product_.columns, tile_columns<T>, block % column_blocks_, column_blocks_),
                own);
    });
  }

 private:
  /// Multiply-adds that are worth waking a thread for.
  static constexpr double threaded_work = 400'000;
  /// A block of `b` stays in the second-level cache. Deep and narrow measures best: the result is
  /// written once, and another core may hold its lines.
  static constexpr Index max_depth = 3200 / sizeof(T);
  static constexpr Index block_elements = Index{208} * 1024 / sizeof(T);
  /// A `b` this small is read where it lies.
  static constexpr Index small_elements = Index{16} * 1024 / sizeof(T);

  /// Several, so that a thread that is held up leaves its share to the others.
  static constexpr Index tasks_per_member = 8;

  /// A thread's packed block of `b`, and where it came from.
  struct alignas(block_alignment) Panels {
    T* data = nullptr;
    const T* source = nullptr;
  };

  struct Range {
    Index begin;
    Index end;
  };

  /// One of `parts` nearly equal parts of [0, count), cut at multiples of `step`.
  static Range share(Index count, Index step, Index part, Index parts) {
    const Index steps = divide_up(count, step);
    return {steps * part / parts * step, std::min(count, steps * (part + 1) / parts * step)};
  }

  void run_block(Index matrix, Range rows, Range columns, Panels& panels) const {
    const Product<T>& p = product_;
    const T* a_data = p.a + matrix * p.rows * p.depth;
    const T* b_data = p.b + matrix * p.depth * p.columns;
    const auto a =
        p.transpose_a ? Strided<const T>{a_data, 1, p.rows} : Strided<const T>{a_data, p.depth, 1};
    const auto b = p.transpose_b ? Strided<const T>{b_data, 1, p.depth}
                                 : Strided<const T>{b_data, p.columns, 1};
    const Index width = columns.end - columns.begin;
    const bool packed =
        p.transpose_b || p.depth * p.columns > small_elements || width % lane_count<T> != 0;
    T* const result = p.result + matrix * p.rows * p.columns + columns.begin;
    const T* const bias = p.bias == nullptr ? nullptr : p.bias + columns.begin;

    for (Index k = 0; k < p.depth; k += depth_) {
      Tile<T> tile{};
      tile.depth = std::min(depth_, p.depth - k);
      tile.b_stride = packed ? tile_columns<T> : p.columns;
      tile.start_stride = k == 0 ? 0 : p.columns;
      tile.result_stride = p.columns;
      const Strided<const T> block = b.from(k, columns.begin);
      if (packed && std::exchange(panels.source, block.data) != block.data) {
        pack_panels(block, tile.depth, width, panels.data);
      }
      tile.b = packed ? panels.data : block.data;
      tile.columns = width;
      for (Index row = rows.begin; row < rows.end; row += tile_rows) {
        tile.a = a.from(row, k);
        tile.result = result + row * p.columns;
        tile.start = k == 0 ? bias : tile.result;
        run_strip(tile, std::min<Index>(tile_rows, rows.end - row), packed ? tile.depth : 1);
      }
    }
  }

  /// One row of tiles. Each column further on, `b` lies `column_step` elements further.
  void run_strip(const Tile<T>& strip, Index height, Index column_step) const {
    Tile<T> tile = strip;
    T gathered[max_depth * tile_rows];
    if (product_.transpose_a && product_.rows * product_.depth > small_elements &&
        strip.columns > 2 * tile_columns<T>) {
      tile.a = pack_strip(strip.a, height, strip.depth, gathered);
    }
    for (Index column = 0; column < strip.columns; column += tile_columns<T>) {
      tile.b = strip.b + column * column_step;
      tile.start = strip.start == nullptr ? nullptr : strip.start + column;
      tile.result = strip.result + column;
      tile.columns = std::min(tile_columns<T>, strip.columns - column);
      const Index ahead = std::min(2 * tile_columns<T>, strip.columns - column) - 1;
      for (Index row = 0; row < height; ++row) {
        __builtin_prefetch(tile.result + row * tile.result_stride + ahead, 1);
      }
      multiply_tile(tile, height);
    }
  }

  /// A transposed `a` would take a cache line for each step of the depth.
  static Strided<const T> pack_strip(Strided<const T> a, Index height, Index depth, T* strip) {
    if (height < tile_rows) return a;
    for (Index k = 0; k < depth; ++k) {
      std::memcpy(strip + k * tile_rows, a.from(0, k).data, sizeof(T) * tile_rows);
    }
    return {strip, 1, tile_rows};
  }

  const Product<T>& product_;
  int members_;
  Index depth_;
  Index row_blocks_;
  Index column_blocks_;
  Index scratch_size_;
};

template <class T>
void multiply_one_row(const Product<T>& p) {
  const auto columns = [&](Index begin, Index end) {
    multiply_row<T>({.a = {p.a, 0, 1},
                     .b = p.b + begin,
                     .b_stride = p.columns,
                     .start = p.bias == nullptr ? nullptr : p.bias + begin,
                     .start_stride = 0,
                     .result = p.result + begin,
                     .result_stride = 0,
                     .columns = end - begin,
                     .depth = p.depth});
  };
  if (p.depth * p.columns < 8 * parallel_grain) return columns(0, p.columns);
  parallel_for(p.columns, Index{8} * lane_count<T>, columns);
}

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

template <class T>
void gemm(On<Cpu> device, const Product<T>& product) {
  const Index rows = product.batch * product.rows;
  if (rows == 0 || product.columns == 0) return;
  if (product.depth == 0 && product.bias == nullptr) {
    fill(device, product.result, rows * product.columns, T{});
  } else if (product.depth == 0) {
    const Layout rows_of_bias{extents_of(rows, product.columns), extents_of(0, 1)};
    read_view(device, product.bias, rows_of_bias, product.result);
  } else if (rows == 1 && !product.transpose_b) {
    cpu::multiply_one_row(product);
  } else {
    cpu::BlockedProduct<T>(product).run();
  }
}

}  // namespace tfdsl::detail
