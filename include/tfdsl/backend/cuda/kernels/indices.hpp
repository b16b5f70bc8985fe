#pragma once

// Kernels that check, find and group indices.

#include "tfdsl/backend/cuda/kernels/map.hpp"
#include "tfdsl/backend/cuda/kernels/scan.hpp"
#include "tfdsl/backend/cuda/kernels/sort.hpp"

namespace tfdsl::detail {
namespace gpu {

inline constexpr const char* order_source = R"cuda(
// How many of the `count` indices, which `order` sorts, are less than `value`.
I count_below(const int64* indices, const int64* order, I count, int64 value) {
  I low = 0;
  while (low < count) {
    const I probe = low + (count - low) / 2;
    indices[order[probe]] < value ? low = probe + 1 : count = probe;
  }
  return low;
}
)cuda";

/// The positions of some indices, by index and then by position.
class Order : public Room {
 public:
  Order(const Index* indices, Index count) : Room(count * Index{sizeof(Index)}) {
    sort_positions(On<Cuda>{}, Fold<Index, Index>{indices, data<Index>(), 1, count, 1}, count,
                   false);
  }
};

inline constexpr Source check_source{"check_range", "", R"cuda(
KERNEL void check_range(const T* indices, I count, T low, T bound, const char* op, const char* noun,
                        Fault* fault) {
  const auto is_bad = [&](I i) { return indices[i] < low || indices[i] >= bound; };
  if (thread_number() >= count || !is_bad(thread_number()) || !fault->note(Fault::bad_index))
    return;
  I first = 0;
  while (!is_bad(first)) ++first;
  fault->op = op;
  fault->noun = noun;
  fault->index = indices[first];
  fault->position = first;
  fault->bound = bound;
}
)cuda"};

inline constexpr Source find_source{"find_all", "", R"cuda(
KERNEL void find_all(const bool* mask, const T* ranks, I count, T* positions) {
  const I i = thread_number();
  if (i < count && mask[i]) positions[ranks[i] - 1] = i;
}
)cuda"};

inline constexpr Source ends_source{"find_ends", order_source, R"cuda(
KERNEL void find_ends(const T* ids, const T* order, I count, I bound, T* ends) {
  const I id = thread_number();
  if (id < bound) ends[id] = count_below(ids, order, count, id + 1);
}
)cuda"};

inline constexpr Source invert_source{"invert_indices", "", R"cuda(
KERNEL void invert_indices(const T* indices, I count, T first, T* output, T size) {
  const I i = thread_number();
  if (i < count && uint64(indices[i]) < uint64(size)) atomicMax(output + indices[i], first + i);
}
)cuda"};

inline constexpr Source groups_source{"find_groups", order_source, R"cuda(
KERNEL void find_groups(const T* indices, const T* order, I count, T* groups) {
  const I i = thread_number();
  if (i < count) groups[i] = order[count_below(indices, order, count, indices[i])];
}
)cuda"};

inline constexpr Source repeats_source{"strike_repeats", "", R"cuda(
KERNEL void strike_repeats(T* indices, I count, const T* groups) {
  const I i = thread_number();
  if (i < count && groups[i] != i) indices[i] = -1;
}
)cuda"};

}  // namespace gpu

inline void check_range(On<Cuda> /*device*/, const IndexCheck& job) {
  const void* fault = gpu::Locked()->fault();
  gpu::launch(gpu::check_source, {data_type<Index>, job.count}, job.count, job.indices, job.count,
              job.low, job.bound, job.op, job.noun, fault);
}

inline void find_all(On<Cuda> device, const bool* mask, Index count, Index* positions) {
  const gpu::Room ones(count * Index{sizeof(Index)});
  const gpu::Room ranks(count * Index{sizeof(Index)});
  convert_all(device, mask, ones.data<Index>(), extents_of(count));
  scan(device, Scan<Index>{nullptr, ones.data<Index>(), ranks.data<Index>(), 1, count, 1, false});
  gpu::launch(gpu::find_source, {data_type<Index>, count}, count, mask, ranks.data(), count,
              positions);
}

inline void sort_by_id(On<Cuda> device, const Index* ids, Index count, Index bound,
                       Index* positions, Index* ends) {
  sort_positions(device, Fold<Index, Index>{ids, positions, 1, count, 1}, count, false);
  gpu::launch(gpu::ends_source, {data_type<Index>, count}, bound, ids, positions, count, bound,
              ends);
}

inline void invert_indices(On<Cuda> /*device*/, const Index* indices, Index count, Index first,
                           Index* output, Index size) {
  gpu::launch(gpu::invert_source, {data_type<Index>, count}, count, indices, count, first, output,
              size);
}

/// To count the distinct indices, the host would have to wait. So they stay where they are, and
/// each repeat becomes -1, which names no row.
inline Index group_indices(On<Cuda> /*device*/, Index* indices, Index count, Index* groups) {
  const gpu::Order order(indices, count);
  gpu::launch(gpu::groups_source, {data_type<Index>, count}, count, indices, order.data(), count,
              groups);
  gpu::launch(gpu::repeats_source, {data_type<Index>, count}, count, indices, count, groups);
  return count;
}

}  // namespace tfdsl::detail
