#pragma once

// Rows to and from a table. An index outside it is passed over, and reads as zeros.

#include "tfdsl/backend/cuda/kernels/indices.hpp"

namespace tfdsl::detail {
namespace gpu {

inline constexpr Source move_rows_source{"move_rows", "", R"cuda(
KERNEL void move_rows(const T* from, T* to, const U* indices, I count, I size, I tables, I rows,
                      bool to_table) {
  const I own = thread_number();
  if (own >= tables * count * size) return;
  const uint64 row = int64(indices[own / size % count]);
  if (row >= uint64(rows)) {
    if (!to_table) to[own] = T(0);
    return;
  }
  const I in_table = (own / size / count * rows + I(row)) * size + own % size;
  to[to_table ? in_table : own] = from[to_table ? own : in_table];
}
)cuda"};

/// The first of equal indices adds them all, in their order, so results repeat. As on the CPU, only
/// a row with many terms is summed in double.
inline constexpr Source add_rows_source{"add_rows", order_source, R"cuda(
KERNEL void add_rows(const T* from, T* to, const int64* indices, const int64* order, I count,
                     I size, I tables, I rows) {
  const I own = thread_number();
  if (own >= tables * count * size) return;
  const I first = own / size % count, table = own / size / count;
  const int64 row = indices[order[first]];
  if (uint64(row) >= uint64(rows) || (first > 0 && indices[order[first - 1]] == row)) return;
  const I end = count_below(indices, order, count, row + 1);
  from += table * count * size + own % size;
  to += (table * rows + I(row)) * size + own % size;
  const auto add_up = [&]<class Total>(Total total) {
    for (I k = first; k < end; ++k) total = add(total, convert<Total>(from[I(order[k]) * size]));
    *to = convert<T>(total);
  };
  end - first > 256 ? add_up(convert<Summed<C>::type>(*to)) : add_up(convert<C>(*to));
}
)cuda"};

template <class T, class I>
Index reach_of(const IndexedRows<T, I>& job) {
  return job.tables * std::max(job.count, job.table_rows) * job.row_size;
}

template <class T, class I>
void move_rows(const IndexedRows<T, I>& job, bool to_table) {
  const Index bytes = job.row_size * Index{sizeof(T)};
  const Index word = common_size(widest_load, job.input, job.output, bytes);
  launch(move_rows_source, {word_of(word), reach_of(job), 1, data_type<I>},
         job.tables * job.count * (bytes / word), job.input, job.output, job.indices, job.count,
         bytes / word, job.tables, job.table_rows, to_table);
}

}  // namespace gpu

template <class T, class I>
bool gather_rows(On<Cuda> /*device*/, const IndexedRows<T, I>& job) {
  gpu::move_rows(job, false);
  return false;
}

template <class T>
void put_rows(On<Cuda> /*device*/, const IndexedRows<T>& job) {
  gpu::move_rows(job, true);
}

template <class T>
void scatter_add_rows(On<Cuda> /*device*/, const IndexedRows<T>& job) {
  const gpu::Order order(job.indices, job.count);
  gpu::launch(gpu::add_rows_source, {data_type<T>, gpu::reach_of(job)},
              job.tables * job.count * job.row_size, job.input, job.output, job.indices,
              order.data(), job.count, job.row_size, job.tables, job.table_rows);
}

}  // namespace tfdsl::detail
