#pragma once

#include <algorithm>
#include <atomic>
#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/simd/long_sum.hpp"
#include "tfdsl/backend/cpu/threads.hpp"

namespace tfdsl::detail {

inline void check_range(On<Cpu> /*device*/, const IndexCheck& job) {
  for (Index i = 0; i < job.count; ++i) {
    const Index index = job.indices[i];
    if (index < job.low || index >= job.bound) refuse_index(job.op, job.noun, index, i, job.bound);
  }
}

/// Lists the positions at which `mask` holds.
inline void find_all(On<Cpu> /*device*/, const bool* mask, Index count, Index* positions) {
  for (Index i = 0; i < count; ++i) {
    if (mask[i]) *positions++ = i;
  }
}

/// Lists the positions of `ids` by id, and within one id in order. `ends` gets the end of each of
/// the `bound` ids' runs.
inline void sort_by_id(On<Cpu> /*device*/, const Index* ids, Index count, Index bound,
                       Index* positions, Index* ends) {
  std::fill_n(ends, bound, 0);
  for (Index i = 0; i < count; ++i) ++ends[ids[i]];
  for (Index id = 0, begin = 0; id < bound; ++id) begin += std::exchange(ends[id], begin);
  for (Index i = 0; i < count; ++i) positions[ends[ids[i]]++] = i;
}

/// `output[indices[i]] = first + i`, where all `size` of `output` are below `first`. Of equal
/// indices, the last wins.
inline void invert_indices(On<Cpu> /*device*/, const Index* indices, Index count, Index first,
                           Index* output, Index /*size*/) {
  for (Index i = 0; i < count; ++i) output[indices[i]] = first + i;
}

/// Moves the distinct indices to the front, in order, and returns their count. `groups` gets the
/// new position of each. Here and in the two kernels that write rows, -1 names no row.
template <std::same_as<Index> I>
Index group_indices(On<Cpu> /*device*/, I* indices, Index count, I* groups) {
  std::copy_n(indices, count, groups);
  I* end = std::remove(indices, indices + count, -1);
  std::sort(indices, end);
  end = std::unique(indices, end);
  for (I& group : std::span(groups, groups + count)) {
    if (group != -1) group = std::lower_bound(indices, end, group) - indices;
  }
  return end - indices;
}

/// `output[indices[i]] = input[i]`, for distinct indices.
template <class T>
void put_rows(On<Cpu> /*device*/, const IndexedRows<T>& job) {
  const Index size = job.row_size;
  cpu::parallel_for(job.count, 2 * cpu::grain_for(size), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      if (job.indices[i] < 0) continue;
      cpu::copy_run(job.input + i * size, job.output + job.indices[i] * size, size);
    }
  });
}

/// `output[i] = input[indices[i]]` in each table. Says whether it knows that every index was in
/// range.
template <class T, class I>
bool gather_rows(On<Cpu> /*device*/, const IndexedRows<T, I>& job) {
  if (job.row_size == 0) return true;
  std::atomic<bool> in_range{true};
  cpu::parallel_for(
      job.tables * job.count, 2 * cpu::grain_for(job.row_size), [&](Index begin, Index end) {
        const auto copy_rows = [&, job](auto size) {
          const T* table = job.input + begin / job.count * job.table_rows * size;
          for (Index i = begin, next = begin % job.count; i < end; ++i) {
            const auto row = static_cast<std::uint64_t>(+job.indices[next]);
            if (row >= static_cast<std::uint64_t>(job.table_rows)) return in_range.store(false);
            if constexpr (std::is_same_v<decltype(size), Index>) {
              cpu::copy_run(table + static_cast<Index>(row) * size, job.output + i * size, size);
            } else {
              job.output[i] = table[row];
            }
            if (++next < job.count) continue;
            next = 0;
            table += job.table_rows * size;
          }
        };
        job.row_size == 1 ? copy_rows(1) : copy_rows(job.row_size);
      });
  return in_range;
}

namespace cpu::inline TFDSL_INSTRUCTION_SET {

/// The rows of a table that are added to so often that they need a `Total`.
class CrowdedRows {
 public:
  CrowdedRows(const Index* indices, Index count, Index table_rows) {
    if (count <= short_sum) return;
    places_.resize(static_cast<std::size_t>(table_rows));
    Index* const places = places_.data();
    // Each row counts down, and then holds its place.
    for (Index i = 0; i < count; ++i) {
      if (indices[i] >= 0 && --places[indices[i]] == -short_sum - 1) rows_.push_back(indices[i]);
    }
    for (Index place = 0; const Index row : rows_) places[row] = place++;
  }

  [[nodiscard]] std::span<const Index> rows() const { return rows_; }

  /// For a row that is added to: its position in `rows`, or a negative number.
  [[nodiscard]] Index place_of(Index row) const {
    return rows_.empty() ? -1 : places_[static_cast<std::size_t>(row)];
  }

 private:
  PoolVector<Index> places_;
  PoolVector<Index> rows_;
};

/// Adds `width` columns of one table, at which `from` and `to` begin.
template <class T>
[[gnu::flatten]] void scatter_add_columns(const IndexedRows<T>& job, const CrowdedRows& crowded,
                                          const T* from, T* to, Index width) {
  const Index size = job.row_size;
  const Scratch<Total<T>> totals(std::ssize(crowded.rows()) * width);
  const auto total_of = [&](Index row) { return totals.data() + crowded.place_of(row) * width; };
  for (const Index row : crowded.rows()) copy_run(to + row * size, total_of(row), width);
  for (Index i = 0; i < job.count; ++i, from += size) {
    const Index row = job.indices[i];
    if (row < 0) continue;
    if (crowded.place_of(row) < 0) {
      map_run(add, to + row * size, width, to + row * size, from);
    } else {
      for_each_index(width, [from, total = total_of(row)](Index k) {
        total[k] = add(total[k], convert<Total<T>>(from[k]));
      });
    }
  }
  for (const Index row : crowded.rows()) copy_run(total_of(row), to + row * size, width);
}

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

/// `output[indices[i]] += input[i]`, in the order of `i`: threads divide the tables and columns.
template <class T>
void scatter_add_rows(On<Cpu> /*device*/, const IndexedRows<T>& job) {
  const Index size = job.row_size;
  if (job.tables * size == 0) return;
  const bool rounds = !std::is_same_v<T, cpu::Total<T>>;
  const cpu::CrowdedRows crowded(job.indices, rounds ? job.count : 0, job.table_rows);
  const Index grain = round_up(cpu::grain_for(job.count), 64);
  cpu::parallel_for(job.tables * size, grain, [&](Index begin, Index end) {
    for (Index table = begin / size; begin < end; ++table) {
      const Index column = begin - table * size;
      const Index width = std::min(end - begin, size - column);
      cpu::scatter_add_columns(job, crowded, job.input + table * job.count * size + column,
                               job.output + table * job.table_rows * size + column, width);
      begin += width;
    }
  });
}

}  // namespace tfdsl::detail
