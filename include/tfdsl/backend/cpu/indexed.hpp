#pragma once

#include <algorithm>
#include <cstdint>

#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/backend/primitives.hpp"

namespace tfdsl::detail {

/// The position of the first index outside [low, high); `count` if there is none.
inline Index find_outside(On<Cpu> /*device*/, const Index* indices, Index count, Index low,
                          Index high) {
  const auto is_outside = [=](Index index) { return index < low || index >= high; };
  return std::find_if(indices, indices + count, is_outside) - indices;
}

/// Lists the positions at which `mask` holds.
inline void find_all(On<Cpu> /*device*/, const bool* mask, Index count, Index* positions) {
  for (Index i = 0; i < count; ++i) {
    if (mask[i]) *positions++ = i;
  }
}

/// `output[indices[i]] = first + i`; of equal indices, the last wins.
inline void invert_indices(On<Cpu> /*device*/, const Index* indices, Index count, Index first,
                           Index* output) {
  for (Index i = 0; i < count; ++i) output[indices[i]] = first + i;
}

/// `output[i] = input[indices[i]]` in each table.
template <class T>
void gather_rows(On<Cpu> /*device*/, const IndexedRows<T>& job) {
  const Index size = job.row_size;
  if (size == 0) return;
  cpu::parallel_for(job.tables * job.count, 2 * cpu::grain_for(size), [&](Index begin, Index end) {
    for (Index table = begin / job.count; begin < end; ++table) {
      const T* __restrict from = job.input + table * job.table_rows * size;
      T* __restrict to = job.output + begin * size;
      const Index* indices = job.indices + (begin - table * job.count);
      const Index count = std::min(end, (table + 1) * job.count) - begin;
      if (size == 1) {
        for (Index i = 0; i < count; ++i) to[i] = from[indices[i]];
      } else {
        for (Index i = 0; i < count; ++i) {
          cpu::copy_run(from + indices[i] * size, to + i * size, size);
        }
      }
      begin += count;
    }
  });
}

/// `output[indices[i]] += input[i]`, in the order of `i`: threads divide the tables and columns.
template <class T>
void scatter_add_rows(On<Cpu> /*device*/, const IndexedRows<T>& job) {
  const Index size = job.row_size;
  const Index grain = cpu::round_up(cpu::grain_for(job.count), 64);
  cpu::parallel_for(job.tables * size, grain, [&](Index begin, Index end) {
    for (Index table = begin / size; begin < end; ++table) {
      const Index column = begin - table * size;
      const Index width = std::min(end - begin, size - column);
      for (Index i = 0; i < job.count; ++i) {
        T* to = job.output + (table * job.table_rows + job.indices[i]) * size + column;
        cpu::map_run(cpu::add, to, width, to, job.input + (table * job.count + i) * size + column);
      }
      begin += width;
    }
  });
}

}  // namespace tfdsl::detail
