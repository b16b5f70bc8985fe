#pragma once

// A product whose factors are converted a block at a time, while they are in the cache: floats to
// bfloat16 in mixed precision, and 16-bit tensors to what the engine takes. The sums are `float`.
// The depth is cut by its size alone, so no result depends on the threads.

#include <algorithm>
#include <type_traits>

#include "tfdsl/backend/cpu/narrow/conversion.hpp"
#include "tfdsl/backend/cpu/products/gemm.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET::narrow {

/// Asks for `count` runs of `bytes`, a few cache lines at a time.
struct Lookahead {
  const std::byte* run = nullptr;
  Index stride = 0;
  Index count = 0;
  Index bytes = 0;
  Index done = 0;

  [[nodiscard]] Index lines() const { return count * divide_up(bytes, 64); }

  void ask(Index lines) {
    for (; lines > 0 && count > 0; --lines) {
      prefetch_line<Expected::read_later>(run + done);
      done += 64;
      if (done < bytes) continue;
      done = 0;
      run += stride;
      --count;
    }
  }
};

template <class Engine, class T>
class ConvertedProduct {
 public:
  explicit ConvertedProduct(const Multiplication<T>& job) : job_(job) {
    const Index depth = job.path.depth();
    depth_ = round_up(divide_up(depth, divide_up(depth, most_depth)), 32);
    members_ = is_worth_threads(job.rows * job.columns / 2, depth) ? team.free_size() : 1;
    const Index groups = divide_up(job.columns, width);
    column_parts_ =
        divide_up(groups, std::max<Index>(second_cache_bytes() / 2 / (depth_ * size * width), 1));
    // A thread converts the rows and the columns of its part, so the longer side is divided.
    if (job.rows < job.columns) column_parts_ = std::min(round_up(column_parts_, members_), groups);
    if (column_parts_ % members_ != 0) row_parts_ = members_;
    if (is_narrow && depth > depth_) row_parts_ = round_up(divide_up(job.rows, 1024), row_parts_);
    row_parts_ = std::min(row_parts_, divide_up(job.rows, Engine::rows));
    columns_ = divide_up(groups, column_parts_) * width;
  }

  void run() const {
    parallel_tasks(row_parts_ * column_parts_, members_, [&](Index task, int /*member*/) {
      run_part(share(job_.rows, Engine::rows, task / column_parts_, row_parts_),
               share(job_.columns, width, task % column_parts_, column_parts_));
    });
  }

 private:
  static constexpr bool is_narrow = !std::is_same_v<T, float>;
  static constexpr Index size = sizeof(typename Engine::Element);
  static constexpr Index width = Engine::panels * panel_channels;
  static constexpr Index most_depth = 1024 / size;
  /// The rows that are converted at a time: whole squares, and whole tiles.
  static constexpr Index band = 96;

  void run_part(Range rows, Range columns) const {
    [[maybe_unused]] const typename Engine::Scope scope;
    const Index whole_depth = job_.path.depth();
    const Index stride = (depth_ * size) | 64;
    const Scratch<std::byte> left(band * stride);
    const Scratch<std::byte> right(columns_ * depth_ * size);
    // A 16-bit result is summed here, after a row for the bias.
    const Index held = whole_depth > depth_ ? rows.size() : band;
    const Scratch<float> sums(is_narrow ? (held + 1) * columns_ : 0);
    const float* bias = nullptr;
    if constexpr (is_narrow) {
      if (job_.bias != nullptr)
        bias = std::copy_backward(job_.bias + columns.begin, job_.bias + columns.end,
                                  sums.data() + columns.size());
    } else {
      bias = job_.bias;
    }

    Index places[most_depth];
    Tile<Engine::rows> tile;
    tile.a_stride = stride;
    tile.header_bytes = tile.ahead_step = 0;
    tile.ahead = right.data();
    for (Index k = 0; k < whole_depth; k += depth_) {
      const Index depth = std::min(depth_, whole_depth - k);
      const Index padded = round_up(depth, 32);
      tile.steps = round_up(depth, facts_of(Engine::format).padding) * size / 4;
      tile.panel_bytes = padded * size * panel_channels;
      for (Index i = 0; i < depth; ++i) places[i] = (k + i) * job_.b.row_stride;
      Converter<Engine, T>::to_panels(
          {{job_.b.data, job_.b.column_stride}, columns.begin, columns.size(), places, depth},
          padded, right.data(), tile.panel_bytes);
      list_path(k, depth, places);
      for (Index row = rows.begin; row < rows.end; row += band) {
        const Index count = std::min(band, rows.end - row);
        Converter<Engine, T>::to_rows({job_.a, row, count, places, depth}, padded, left.data(),
                                      stride);
        const Index written = round_up(count, lanes);
        std::fill_n(left.data() + written * stride,
                    std::max<Index>(round_up(count, Engine::rows) - written, 0) * stride,
                    std::byte{});
        Destination to{
            {}, row, count, columns.begin, columns.size(), bias, job_.accumulates || k > 0};
        if constexpr (is_narrow) {
          to.result = {sums.data() + columns_, columns_};
          to.first_row = (row - rows.begin) % held;
          to.first_column = 0;
        } else {
          to.result = job_.result;
        }
        multiply_band(tile, left.data(), right.data(), to,
                      source_of({row + count, std::min(row + count + band, rows.end)}, k, depth));
        if constexpr (is_narrow) {
          for (Index i = 0; k + depth == whole_depth && i < count; ++i)
            round_row(to.result[to.first_row + i], job_.result[row + i] + columns.begin,
                      columns.size());
        }
      }
    }
  }

  void list_path(Index first, Index count, Index* places) const {
    const Path& path = job_.path;
    for (Index run = first / path.length, k = first % path.length; count > 0; ++run, k = 0) {
      for (; k < path.length && count > 0; ++k, --count)
        *places++ = path.starts[run] + k * path.step;
    }
  }

  /// Some of a matrix `a`. The patches of a convolution are in the cache already.
  [[nodiscard]] Lookahead source_of(Range rows, Index k, Index depth) const {
    const Path& path = job_.path;
    if (job_.a.offsets != nullptr || path.runs > 1 || rows.size() == 0) return {};
    constexpr Index each = sizeof(T);
    const auto* const first =
        reinterpret_cast<const std::byte*>(job_.a[rows.begin] + k * path.step);
    return path.step == 1 ? Lookahead{first, job_.a.stride * each, rows.size(), depth * each}
                          : Lookahead{first, path.step * each, depth, rows.size() * each};
  }

  /// The next band is on its way meanwhile.
  static void multiply_band(Tile<Engine::rows>& tile, const std::byte* left, const std::byte* right,
                            const Destination& all, Lookahead next) {
    const Index lines = std::min<Index>(
        divide_up(next.lines(), divide_up(all.rows, Engine::rows) * divide_up(all.columns, width)),
        64);
    Destination to = all;
    for (Index row = 0; row < all.rows; row += Engine::rows) {
      tile.a = left + row * tile.a_stride;
      to.first_row = all.first_row + row;
      to.rows = std::min<Index>(Engine::rows, all.rows - row);
      for (Index column = 0; column < all.columns; column += width) {
        tile.b = right + column / panel_channels * tile.panel_bytes;
        to.first_column = all.first_column + column;
        to.columns = std::min(width, all.columns - column);
        next.ask(lines);
        multiply_tile<Engine>(tile, to);
      }
    }
  }

  static void round_row(const float* from, T* to, Index count) {
    Index i = 0;
    for (; i + lanes <= count; i += lanes) write_rounded(to + i, read<Floats>(from + i));
    for (; i < count; ++i) to[i] = from[i];
  }

  const Multiplication<T>& job_;
  /// Those of a block.
  Index depth_;
  Index columns_;
  int members_;
  Index row_parts_ = 1;
  Index column_parts_;
};

/// A `RoundedProduct`. Converting pays only where each number is used many times.
template <class Engine>
bool multiply_rounded(const Multiplication<float>& job) {
  const Path& path = job.path;
  const bool has_short_runs = path.runs > 1 && path.step == 1 && path.length < 32;
  if (std::min({job.rows, job.columns, path.depth()}) < 32 || has_short_runs) return false;
  ConvertedProduct<Engine, float>(job).run();
  return true;
}

/// Of bfloat16 or float16 tensors.
template <class Engine, class T>
void multiply_halves(const Product<T>& p) {
  parallel_jobs(p.batch, is_worth_threads(p.batch * p.rows * p.columns, p.depth),
                [&](Index matrix) { ConvertedProduct<Engine, T>(of_product(p, matrix)).run(); });
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET::narrow
