#pragma once

// A product with a packed matrix. A thread prepares some rows of the left factor, and takes them
// through a few panels at a time, which are read from memory once. One tile computes each element
// whole, so no result depends on how the work is cut.

#include <algorithm>

#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/narrow/tile.hpp"
#include "tfdsl/backend/cpu/threads.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET::narrow {

template <class Engine, class X = float>
class PanelProduct {
 public:
  /// The job's `a` is replaced by `a`.
  PanelProduct(const PackedMatrix& b, const Multiplication<float>& job, Rows<const X> a)
      : b_(b),
        job_(job),
        a_(a),
        // Rows that are a power of two apart would meet in the same lines of the cache.
        stride_(round_up(Engine::row_bytes(b.depth), 64) | 64),
        width_(panels_for<Engine>(rows_for<Engine>(job.rows)) * panel_channels) {
    const bool is_large = b.bytes() * (job.rows + 8) >= threaded_work;
    members_ = is_large ? team.free_size() : 1;
    const Index strips = divide_up(job.rows, Engine::rows);
    row_parts_ =
        divide_up(strips, std::clamp<Index>(prepared_bytes / stride_ / Engine::rows, 1, 32));
    if (members_ == 1) return;
    // Threads that divide the columns each prepare all the rows; those that divide the rows each
    // read all the weights.
    if (row_parts_ > 1 || job.columns < 2 * job.rows) {
      row_parts_ = std::min(round_up(row_parts_, members_), strips);
    }
    const Index wanted = row_parts_ % members_ == 0 ? 4 * members_ : 8 * members_;
    const Index worth = b.bytes() * (job.rows + 8) / task_work;
    column_parts_ =
        std::clamp<Index>(divide_up(round_up(std::min(wanted, worth + 1), members_), row_parts_), 1,
                          divide_up(job.columns, width_));
  }

  void run() const {
    const Index most_rows =
        divide_up(divide_up(job_.rows, Engine::rows), row_parts_) * Engine::rows;
    const Index room = 64 + most_rows * stride_ + round_up(gathered_count() * Index{sizeof(X)}, 64);
    const Scratch<std::byte> scratch(members_ * room);
    // Each member notes first which rows it has.
    const auto prepared = [&](int member) -> Index& {
      return *reinterpret_cast<Index*>(scratch.data() + member * room);
    };
    for (int member = 0; member < members_; ++member) prepared(member) = -1;
    parallel_tasks(row_parts_ * column_parts_, members_, [&](Index task, int member) {
      const Range rows = share(job_.rows, Engine::rows, task / column_parts_, row_parts_);
      std::byte* const own = scratch.data() + member * room + 64;
      if (std::exchange(prepared(member), rows.begin) != rows.begin)
        prepare(rows, own, reinterpret_cast<X*>(own + most_rows * stride_));
      multiply(rows, share(job_.columns, width_, task % column_parts_, column_parts_), own);
    });
  }

 private:
  /// In bytes of weights times rows, where reading a weight counts as 8 rows.
  static constexpr Index threaded_work = 400'000;
  static constexpr Index task_work = 2'000'000;
  /// They stay in the second-level cache.
  static constexpr Index prepared_bytes = Index{256} << 10U;

  [[nodiscard]] Index gathered_count() const {
    return job_.path.runs > 1 || job_.path.step != 1 ? b_.depth : 0;
  }

  void prepare(Range rows, std::byte* to, X* gathered) const {
    const Path& path = job_.path;
    for (Index row = rows.begin; row < rows.end; ++row, to += stride_) {
      for (Index run = 0; run < path.runs && gathered_count() > 0; ++run) {
        const X* const from = a_[row] + path.starts[run];
        X* const part = gathered + run * path.length;
        if (path.step == 1) {
          std::copy_n(from, path.length, part);
        } else {
          for (Index k = 0; k < path.length; ++k) part[k] = from[k * path.step];
        }
      }
      Engine::prepare(gathered_count() > 0 ? gathered : a_[row] + *path.starts, b_.depth, to);
    }
    const Index last = (rows.size() - 1) % Engine::rows + 1;
    std::fill_n(to, (rows_for<Engine>(last) - last) * stride_, std::byte{});
  }

  void multiply(Range rows, Range columns, const std::byte* prepared) const {
    [[maybe_unused]] const typename Engine::Scope scope;
    Tile<Engine::rows> tile;
    tile.a_stride = stride_;
    tile.header_bytes = b_.header_bytes();
    tile.panel_bytes = b_.panel_bytes();
    tile.steps = b_.steps();
    const Index group_bytes = width_ / panel_channels * tile.panel_bytes;
    const Index requests =
        tile.steps *
        requests_per_step(rows_for<Engine>(rows.size()), static_cast<int>(width_ / panel_channels));
    const Index strip_bytes = group_bytes / divide_up(rows.size(), Engine::rows);
    tile.ahead_step = std::min(divide_up(strip_bytes, requests), 2 * step_bytes);
    tile.b = b_.panel_of(columns.begin);
    for (Index column = columns.begin; column < columns.end;
         column += width_, tile.b += group_bytes) {
      tile.a = prepared;
      const std::byte* ahead = tile.b + group_bytes;
      for (Index row = rows.begin; row < rows.end; row += Engine::rows) {
        tile.ahead = ahead;
        multiply_tile<Engine>(
            tile, {job_.result, row, std::min<Index>(Engine::rows, rows.end - row), column,
                   std::min(width_, columns.end - column), job_.bias, job_.accumulates});
        tile.a += Engine::rows * stride_;
        ahead += strip_bytes;
      }
    }
  }

  const PackedMatrix& b_;
  const Multiplication<float>& job_;
  Rows<const X> a_;
  Index stride_;
  /// The columns of a tile.
  Index width_;
  int members_;
  Index row_parts_;
  Index column_parts_ = 1;
};

template <class Engine>
void multiply_packed(const PackedMatrix& b, const Multiplication<float>& job) {
  PanelProduct<Engine>(b, job, job.a).run();
}

/// For an exact engine, which only moves the 32 bits of a result's element.
template <class Engine>
void multiply_bytes(const ByteProduct& job) {
  PackedMatrix b{PackedFormat::int8, job.columns, job.depth};
  const Scratch<std::byte> room(b.bytes());
  b.data = room.data();
  parallel_for(b.panels(), grain_for(b.panel_bytes()), [&](Index begin, Index end) {
    std::fill(b.data + begin * b.panel_bytes(), b.data + end * b.panel_bytes(), std::byte{});
    for (Index k = 0; k < job.depth; ++k) {
      for (Index first = begin * panel_channels; first < end * panel_channels;
           first += panel_channels) {
        std::byte* const to = b.panel_of(first) + b.header_bytes() + k / 4 * step_bytes;
        std::int8_t bytes[panel_channels]{};
        const std::int8_t* from = job.b + k * job.columns + first;
        if (const Index left = job.columns - first; left < panel_channels) {
          from = std::copy_backward(from, from + left, bytes + left);
        }
        for (Index i = 0; i < panel_channels; i += lanes) {
          const auto words = __builtin_convertvector(read<Vector<std::uint8_t>>(from + i), Words);
          write(to + 4 * i, read<Words>(to + 4 * i) | words << static_cast<int>(k % 4 * 8));
        }
      }
    }
  });
  const Multiplication<float> sizes{{},       {job.depth, 1},
                                    {},       {reinterpret_cast<float*>(job.result), job.columns},
                                    job.rows, job.columns};
  PanelProduct<Engine, std::int8_t>(b, sizes, {job.a, job.depth}).run();
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET::narrow
