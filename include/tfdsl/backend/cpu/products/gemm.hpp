#pragma once

// Cuts a matrix product into blocks for the caches and the threads. Each element of the result is
// one chain of multiply-adds in the order of the depth, however the product is cut.

#include <algorithm>
#include <cstring>
#include <utility>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/products/gemm_panels.hpp"
#include "tfdsl/backend/cpu/products/gemm_row.hpp"
#include "tfdsl/backend/cpu/products/gemm_tile.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/platform/processor.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

/// Multiply-adds that are worth waking a thread for.
inline constexpr double threaded_products = 100'000.0 * tile_packets * tile_packets;

constexpr bool is_worth_threads(Index results, Index depth) {
  return static_cast<double>(results) * static_cast<double>(depth) >= threaded_products;
}

/// That of one core, within the range that is usual.
inline Index second_cache_bytes() {
  static const Index bytes = std::clamp<Index>(reported_second_cache_bytes(), 1 << 19, 1 << 21);
  return bytes;
}

template <class T>
class BlockedProduct {
 public:
  explicit BlockedProduct(const Multiplication<T>& job) : job_(job) {
    const Path& path = job.path;
    members_ = is_worth_threads(job.rows * job.columns, path.depth()) ? team.free_size() : 1;
    length_ = even_part(path.length, max_depth);
    runs_ = length_ < path.length || path.runs == 1 ? 1 : even_part(path.runs, max_depth / length_);
    const Index depth = runs_ * length_;
    const Index panels = divide_up(job.columns, tile_columns<T>);
    const Index panel = depth * tile_columns<T>;
    if (panels * panel > block_elements())
      column_blocks_ = divide_up(panels, std::max<Index>(1, block_elements() / panel));
    if (members_ > 1) share_out(panels, depth == path.depth());
    const bool is_near = job.b.row_stride <= tile_columns<T> || job.rows <= tile_rows ||
                         path.depth() * job.columns <= small_elements;
    // Rows that end within a packet need a mask, and straddle cache lines: a copy soon pays.
    const bool is_readable =
        job.b.column_stride == 1 &&
        (job.columns % lane_count<T> == 0 || (has_cheap_masks && job.rows <= 12 * tile_rows));
    if (!job.is_packed && !(is_readable && is_near)) {
      room_ = divide_up(panels, column_blocks_) * tile_columns<T> * depth;
    }
  }

  void run() const {
    const Scratch<T> scratch(members_ * room_);
    Packed alone;
    if (members_ == 1) {
      for (Index block = 0; block < column_blocks_; ++block)
        run_block({0, job_.rows}, columns_of(block), scratch.data(), alone);
      return;
    }
    const Scratch<Packed> packed(members_);
    std::fill_n(packed.data(), members_, alone);
    parallel_tasks(row_blocks_ * column_blocks_, members_, [&](Index task, int member) {
      run_block(share(job_.rows, tile_rows, task / column_blocks_, row_blocks_),
                columns_of(task % column_blocks_), scratch.data() + member * room_,
                packed.data()[member]);
    });
  }

 private:
  /// A block of `b` stays in the second-level cache. Deep and narrow measures best: the result is
  /// written once, and another core may hold its lines.
  static constexpr Index max_depth = (has_small_stack ? 256 : 3200) / sizeof(T);
  static Index block_elements() { return second_cache_bytes() / 32 * 13 / Index{sizeof(T)}; }
  /// An operand this small is read where it lies.
  static constexpr Index small_elements = Index{16} * 1024 / sizeof(T);
  /// Enough to pay for a call of the epilogue, and few enough to be in the nearest cache still.
  static constexpr Index epilogue_elements = 1024;
  /// Several, so that a thread that is held up leaves its share to the others.
  static constexpr Index tasks_per_member = 8;

  /// The block of `b` that a thread packed last.
  struct alignas(block_alignment) Packed {
    const T* source = nullptr;
    Panels<T> panels{};
  };

  [[nodiscard]] Range columns_of(Index block) const {
    return share(job_.columns, tile_columns<T>, block, column_blocks_);
  }

  /// The size of the fewest equal parts that are at most `most`.
  static Index even_part(Index count, Index most) {
    return count <= most ? count : divide_up(count, divide_up(count, most));
  }

  /// Threads that divide the rows each pack all of `b`, but keep to the part of the result that
  /// they will meet in the next elementwise op. That wins unless the result is wide.
  void share_out(Index panels, bool is_shallow) {
    if (job_.rows < job_.columns && panels >= members_) {
      column_blocks_ = std::min(
          panels,
          round_up(std::max(column_blocks_, std::min(panels / 2, Index{4} * members_)), members_));
    } else {
      const bool packs_once = is_shallow && column_blocks_ == 1;
      row_blocks_ =
          std::min(members_ * (packs_once ? tasks_per_member : 1), divide_up(job_.rows, tile_rows));
    }
  }

  void run_block(Range rows, Range columns, T* room, Packed& packed) const {
    const Path& whole = job_.path;
    Strip<T> strip;
    strip.accumulates = job_.accumulates;
    strip.bias = job_.bias;
    strip.is_far = job_.rows * job_.columns > 2 * small_elements;
    strip.is_padded = job_.is_packed || room_ > 0;
    for (Index run = 0; run < whole.runs; run += runs_) {
      for (Index k = 0; k < whole.length; k += length_, strip.accumulates = true) {
        const Path path{std::min(length_, whole.length - k), whole.step,
                        std::min(runs_, whole.runs - run), whole.starts + run};
        Panels<T> b = job_.b.from(run * whole.length + k, columns.begin);
        if (room_ > 0) {
          if (packed.source != b.data)
            packed = {b.data, pack_panels(b, path.depth(), columns.size(), room)};
          b = packed.panels;
        }
        strip.b_stride = b.row_stride;
        const bool finishes =
            job_.epilogue != nullptr && run + runs_ >= whole.runs && k + length_ >= whole.length;
        for (Index row = rows.begin, finished = row; row < rows.end; row += tile_rows) {
          const Index height = std::min<Index>(tile_rows, rows.end - row);
          job_.a.list(row, height, k * whole.step, strip.a);
          job_.result.list(row, height, 0, strip.result);
          strip.path = path;
          run_strip(strip, b, height, columns);
          const Index end = row + height;
          if (finishes &&
              (end == rows.end || (end - finished) * columns.size() >= epilogue_elements))
            job_.finish(std::exchange(finished, end), end, columns.begin, columns.size());
        }
      }
    }
  }

  void run_strip(Strip<T>& strip, Panels<T> b, Index height, Range columns) const {
    T gathered[max_depth * tile_rows];
    if (job_.a.stride == 1 && strip.path.runs == 1 && height == tile_rows &&
        job_.rows * job_.path.length > small_elements && columns.size() > 2 * tile_columns<T>) {
      gather_strip(strip, gathered);
    }
    for (Index column = columns.begin; column < columns.end; column += tile_columns<T>) {
      multiply_any_tile(strip, b.from(0, column - columns.begin).data, column, height,
                        std::min(tile_columns<T>, columns.end - column));
    }
  }

  /// A transposed `a` would take a cache line for each step of the depth.
  static void gather_strip(Strip<T>& strip, T* room) {
    const T* from = strip.a[0] + *strip.path.starts;
    for (Index k = 0; k < strip.path.length; ++k) {
      std::memcpy(room + k * tile_rows, from + k * strip.path.step, sizeof(T) * tile_rows);
    }
    for (int i = 0; i < tile_rows; ++i) strip.a[i] = room + i;
    strip.path = {strip.path.length, tile_rows};
  }

  const Multiplication<T>& job_;
  int members_;
  /// A block of the depth is several whole runs, or a part of one.
  Index runs_;
  Index length_;
  Index row_blocks_ = 1;
  Index column_blocks_ = 1;
  /// For a thread's packed block of `b`; 0 if it is read where it lies.
  Index room_ = 0;
};

/// Whether so few columns would leave most lanes of a tile empty, for long enough to pay for
/// transposing the result, and `a` too if its rows are consecutive.
template <class T>
bool is_narrow(const Multiplication<T>& job) {
  constexpr Index lanes = lane_count<T>;
  const Index most = job.a.stride == 1 ? lanes / 2 : job.path.step == 1 ? lanes / 4 : 0;
  return job.columns <= most && job.rows >= lanes && job.path.runs == 1 &&
         job.path.length >= std::max(8 * job.columns, lanes) && job.a.offsets == nullptr &&
         job.result.offsets == nullptr && !job.is_packed;
}

/// As the transpose of `b' * a'`, whose rows fill the lanes.
template <class T>
[[gnu::noinline]] void multiply_narrow(const Multiplication<T>& job) {
  constexpr Index most = tile_columns<T>;
  const bool is_large = is_worth_threads(job.rows * lane_count<T>, job.path.length);
  parallel_jobs(divide_up(job.rows, most), is_large, [&](Index part) {
    const Index first = part * most;
    const Index rows = std::min(most, job.rows - first);
    alignas(block_alignment) T room[lane_count<T> / 2][most];
    const Strided<T> turned{room[0], most, 1};
    const Strided<const T> a{job.a[first] + *job.path.starts, job.a.stride, job.path.step};
    Multiplication<T> other =
        of_matrices(job.b.transposed(), a.transposed(), turned, job.columns, rows, job.path.length);
    other.accumulates = job.accumulates || job.bias != nullptr;
    if (job.accumulates) {
      copy_matrix<T, T>({job.result[first], 1, job.result.stride}, turned, job.columns, rows);
    } else if (job.bias != nullptr) {
      copy_matrix<T, T>({job.bias, 1, 0}, turned, job.columns, rows);
    }
    BlockedProduct<T>(other).run();
    copy_matrix<T, T>({room[0], 1, most}, {job.result[first], job.result.stride, 1}, rows,
                      job.columns);
    if (job.epilogue != nullptr) job.finish(first, first + rows, 0, job.columns);
  });
}

/// On all threads, unless it is a task of theirs.
template <class T>
[[gnu::noinline]] void multiply_matrices(const Multiplication<T>& job) {
  const Path& path = job.path;
  if constexpr (Vectorised<T>) {
    if (is_narrow(job)) return multiply_narrow(job);
  }
  if (job.rows > 1 || job.is_packed || path.runs > 1 || path.step != 1)
    return BlockedProduct<T>(job).run();
  multiply_row<T>({job.a[0] + *path.starts, job.b, job.accumulates ? job.result[0] : job.bias,
                   job.result[0], job.columns, path.length});
  if (job.epilogue != nullptr) job.finish(0, 1, 0, job.columns);
}

/// A product deeper than this is the sum of two, so that its rounding errors stay small.
inline constexpr Index deepest_product = 16'384;

/// `multiply_matrices` in the chosen precision, for a job of any depth whose `b` is not packed.
template <class T>
void multiply_deep(const Multiplication<T>& job) {
  const auto finish = [&] {
    if (job.epilogue == nullptr) return;
    parallel_for(job.rows, grain_for(job.columns),
                 [&](Index begin, Index end) { job.finish(begin, end, 0, job.columns); });
  };
  if constexpr (std::is_same_v<T, float>) {
    const RoundedProduct rounded = rounded_product.load(std::memory_order_relaxed);
    if (rounded != nullptr && rounded(job)) return finish();
  }
  const Path& path = job.path;
  if (path.depth() <= deepest_product) return multiply_matrices(job);
  Multiplication<T> first = job;
  first.epilogue = nullptr;
  const Scratch<T> sums(job.rows * job.columns);
  Multiplication<T> rest{job.a, path, job.b, {sums.data(), job.columns}, job.rows, job.columns};
  if (path.runs > 1) {
    first.path.runs = path.runs / 2;
    rest.path.runs -= first.path.runs;
    rest.path.starts += first.path.runs;
  } else {
    first.path.length = round_up(path.length / 2, deepest_product / 2);
    rest.path.length -= first.path.length;
    rest.a.data += first.path.length * path.step;
  }
  rest.b = job.b.from(first.path.depth(), 0);
  multiply_deep(first);
  multiply_deep(rest);
  for (Index row = 0; row < job.rows; ++row) {
    map_run(add, job.result[row], job.columns, job.result[row], rest.result[row]);
  }
  finish();
}

template <class T>
[[gnu::noinline]] void multiply_batch(const Product<T>& p) {
  const bool is_large = is_worth_threads(p.batch * p.rows * p.columns, p.depth);
  parallel_jobs(p.batch, is_large, [&](Index matrix) { multiply_deep(of_product(p, matrix)); });
}

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

template <class T>
void gemm(On<Cpu> device, const Product<T>& p) {
  const Index rows = p.batch * p.rows;
  if (rows == 1 && !p.transpose_b && p.depth <= cpu::deepest_product) {
    // The caller has just stored these one by one. A load of two at once would wait for that.
    const volatile Product<T>& job = p;
    cpu::multiply_row<T>({job.a, {job.b, p.columns, 1}, job.bias, job.result, p.columns, p.depth});
  } else if (rows == 0 || p.columns == 0) {
    return;
  } else if (p.depth > 0) {
    cpu::multiply_batch(p);
  } else if (p.bias == nullptr) {
    fill(device, p.result, rows * p.columns, T{});
  } else {
    read_view(device, p.bias, {extents_of(rows, p.columns), extents_of(0, 1)}, p.result);
  }
}

}  // namespace tfdsl::detail
