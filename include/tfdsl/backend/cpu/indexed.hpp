#pragma once

#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/backend/primitives.hpp"

namespace tfdsl::detail {

/// The position of the first index outside [0, bound); `count` if there is none.
inline Index find_outside(On<Cpu> /*device*/, const Index* indices, Index count, Index bound) {
  Index position = 0;
  while (position < count && indices[position] >= 0 && indices[position] < bound) ++position;
  return position;
}

/// `output[i] = input[indices[i]]`.
template <class T>
void gather_rows(On<Cpu> /*device*/, const IndexedRows<T>& job) {
  if (job.row_size == 0) return;
  cpu::copy_in_parallel<T>(job.count, 2 * cpu::grain_for(job.row_size),
                           [&](Index begin, Index end) {
                             for (Index i = begin; i < end; ++i) {
                               cpu::read_run(job.input + job.indices[i] * job.row_size, 1,
                                             job.output + i * job.row_size, job.row_size);
                             }
                           });
}

/// `output[indices[i]] += input[i]`, in the order of `i`: threads divide the columns.
template <class T>
void scatter_add_rows(On<Cpu> /*device*/, const IndexedRows<T>& job) {
  const Index grain = cpu::round_up(cpu::grain_for(job.count), 64);
  cpu::parallel_for(job.row_size, grain, [&](Index begin, Index end) {
    constexpr Index lanes = cpu::lane_count<T>;
    for (Index i = 0; i < job.count; ++i) {
      const T* from = job.input + i * job.row_size;
      T* to = job.output + job.indices[i] * job.row_size;
      Index k = begin;
      if constexpr (lanes > 1) {
        for (; k + lanes <= end; k += lanes) {
          cpu::store(to + k, cpu::compute(formula::Add{}, cpu::load(to + k), cpu::load(from + k)));
        }
      }
      for (; k < end; ++k) to[k] = formula::Add::scalar<Compute<T>>(to[k], from[k]);
    }
  });
}

}  // namespace tfdsl::detail
