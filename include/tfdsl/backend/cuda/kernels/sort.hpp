#pragma once

// A stable merge sort of positions, with a thread for each. An element's place is the number of
// those that come before it: counted within a short run, and then searched for in the next run.

#include "tfdsl/backend/cuda/runtime/memory.hpp"

namespace tfdsl::detail {
namespace gpu {

inline constexpr Source sort_source{"sort", "", R"cuda(
bool is_less(C a, C b) { return a < b || (a == a && !(b == b)); }

// It sorts runs of `run` positions. Their halves are sorted
// in `from`, unless that is null.
KERNEL void sort(const T* input, I outer, I length, I inner, bool descending, const int64* from,
                 I run, int64* to, I kept) {
  const I own = thread_number();
  if (own >= outer * length * inner) return;
  const I k = own / inner % length, line = own - k * inner;
  const I position = from != nullptr ? I(from[own]) : k;
  const C value = convert<C>(input[line + position * inner]);
  const auto precedes = [&](I other) {
    const C rival = convert<C>(input[line + other * inner]);
    return is_less(rival, value)   ? !descending
           : is_less(value, rival) ? descending
                                   : other < position;
  };

  const I begin = k / run * run, end = begin + smaller(run, length - begin);
  I place = begin;
  if (from == nullptr) {
    for (I other = begin; other < end; ++other) place += precedes(other);
  } else {
    const I middle = smaller(begin + run / 2, end), first = k < middle ? middle : begin;
    I low = first;
    for (I high = k < middle ? end : middle; low < high;) {
      const I probe = low + (high - low) / 2;
      precedes(I(from[line + probe * inner])) ? low = probe + 1 : high = probe;
    }
    place += k - (k < middle ? begin : middle) + low - first;
  }
  if (place < kept) to[(own / inner / length * kept + place) * inner + own % inner] = position;
}
)cuda"};

inline void sort_lines(DataType dtype, const Fold<void, Index>& job, Index kept, bool descending) {
  constexpr Index first_run = 256;
  const Index count = job.outer * job.length * job.inner;
  if (count == 0 || kept == 0) return;
  const Room room(job.length > first_run ? 2 * count * Index{sizeof(Index)} : 0);
  const Index* from = nullptr;
  for (Index run = first_run, turn = 0;; run *= 2, turn = count - turn) {
    const bool is_last = run >= job.length;
    Index* const to = is_last ? job.output : room.data<Index>() + turn;
    launch(sort_source, {dtype, std::max(count, run)}, count, job.input, job.outer, job.length,
           job.inner, descending, from, run, to, is_last ? kept : job.length);
    if (is_last) return;
    from = to;
  }
}

}  // namespace gpu

template <class T>
void sort_positions(On<Cuda> /*device*/, const Fold<T, Index>& job, Index kept, bool descending) {
  gpu::sort_lines(data_type<T>, {job.input, job.output, job.outer, job.length, job.inner}, kept,
                  descending);
}

}  // namespace tfdsl::detail
