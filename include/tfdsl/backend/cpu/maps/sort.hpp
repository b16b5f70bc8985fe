#pragma once

#include <algorithm>
#include <cstddef>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/storage/half.hpp"

namespace tfdsl::detail {

/// The positions of the first `kept` elements of each line in sorted order, as [outer, kept,
/// inner]. Equal elements keep their order, and NaN is the largest.
template <class T>
void sort_positions(On<Cpu> /*device*/, const Fold<T, Index>& job, Index kept, bool descending) {
  using C = Compute<T>;
  struct Placed {
    C value;
    Index place;
  };
  const auto is_less = [](C a, C b) {
    return formula::Less::scalar(a, b) ||
           (formula::Equal::scalar(a, a) && !formula::Equal::scalar(b, b));
  };
  const auto comes_first = [&](const Placed& a, const Placed& b) {
    if (is_less(a.value, b.value)) return !descending;
    return is_less(b.value, a.value) ? descending : a.place < b.place;
  };
  if (kept == 0) return;
  cpu::parallel_for(
      job.outer * job.inner, cpu::grain_for(8 * job.length), [&](Index begin, Index end) {
        PoolVector<Placed> entries(static_cast<std::size_t>(job.length));
        Placed* const line = entries.data();
        for (Index i = begin; i < end; ++i) {
          const T* from = job.input + i / job.inner * job.length * job.inner + i % job.inner;
          Index* to = job.output + i / job.inner * kept * job.inner + i % job.inner;
          for (Index k = 0; k < job.length; ++k) line[k] = {from[k * job.inner], k};
          if (kept < job.length / 8) {
            std::partial_sort(line, line + kept, line + job.length, comes_first);
          } else {
            std::sort(line, line + job.length, comes_first);
          }
          for (Index k = 0; k < kept; ++k) to[k * job.inner] = line[k].place;
        }
      });
}

}  // namespace tfdsl::detail
