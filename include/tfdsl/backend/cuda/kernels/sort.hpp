#pragma once

// A merge sort of items, each an element's key and its position. No two items are equal, so it is
// stable. A block sorts 2048 in shared memory, and each later launch merges pairs of sorted runs.
//
// To find only the first few of a long line, it is dealt into groups. The first k items lie in the
// k groups whose own first items come first, so only those are sorted.

#include "tfdsl/backend/cuda/runtime/memory.hpp"

namespace tfdsl::detail {
namespace gpu {

/// `U` is an unsigned key of 32 or 64 bits.
inline constexpr const char* items_source = R"cuda(
constexpr int each = 8, block_items = each * block_threads;

struct alignas(sizeof(U) + sizeof(I) > 8 ? 16 : 8) Item {
  U key;
  I position;

  static Item padding() { return {~U(0), I(~0ULL >> (65 - 8 * sizeof(I)))}; }
  bool operator<(Item other) const {
    return key < other.key || (key == other.key && position < other.position);
  }
};

// Keys have the order of their elements. NaN is the largest, and both zeros are the same.
template <class X>
U key_of(X x) {
  constexpr U top = U(1) << (8 * sizeof(U) - 1);
  if constexpr (Floating<X>) {
    U bits;
    memcpy(&bits, &x, sizeof bits);
    return x != x ? ~U(0) : x < 0 ? ~bits : bits | top;
  } else {
    return U(x) ^ (X(-1) < X(1) ? top : 0);
  }
}

// [outer, length, inner], as `Lines` of the host.
struct Lines {
  const T* input;
  int64 count, length, inner, is_descending;

  // The place of a line's `k`th in such a tensor of any length.
  I at(I line, I k, I size) const {
    return inner == 1 ? line * size + k : (line / I(inner) * size + k) * I(inner) + line % I(inner);
  }

  Item item(I line, I position) const {
    if (position >= I(length)) return Item::padding();
    const U key = key_of(convert<C>(input[at(line, position, I(length))]));
    return {is_descending ? ~key : key, position};
  }
};

// A block's items. The gaps keep the threads' runs in different banks.
struct Board {
  Item places[block_items + block_items / 16];

  Item& operator[](int i) { return places[i + i / 16]; }

  // The items from the `skipped`th on, of the merged runs [begin, middle) and [middle, end).
  void merge(int begin, int middle, int end, int skipped, Item (&own)[each]) {
    int low = skipped - smaller(skipped, end - middle);
    for (int high = smaller(skipped, middle - begin); low < high;) {
      const int probe = (low + high) / 2;
      (*this)[middle + skipped - 1 - probe] < (*this)[begin + probe] ? high = probe : low = probe + 1;
    }
    const auto read = [&](int i, int limit) { return i < limit ? (*this)[i] : Item::padding(); };
    int left = begin + low, right = middle + skipped - low;
    Item a = read(left, middle), b = read(right, end);
#pragma unroll
    for (int i = 0; i < each; ++i) {
      const bool takes_right = b < a;
      own[i] = takes_right ? b : a;
      const Item next = takes_right ? read(++right, end) : read(++left, middle);
      a = takes_right ? a : next;
      b = takes_right ? next : b;
    }
  }

  void replace(const Item (&own)[each]) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < each; ++i) (*this)[int(threadIdx.x) * each + i] = own[i];
    __syncthreads();
  }
};

// Each line gets `size` items, or after the last launch, `kept` positions.
struct Sorted {
  Item* items;
  int64* positions;
  int64 size, kept;

  void write(const Lines& lines, I line, I k, Item item) const {
    if (items != nullptr && k < I(size)) items[line * I(size) + k] = item;
    if (items == nullptr && k < I(kept)) positions[lines.at(line, k, I(kept))] = item.position;
  }
};
)cuda";

/// It sorts runs of `2^depth` items: all of a line's, or those in the groups of its `chosen` ones.
inline constexpr Source sort_source{"sort_runs", items_source, R"cuda(
KERNEL void sort_runs(Lines lines, const int64* chosen, I count, I groups, int depth, I runs,
                      Sorted sorted) {
  __shared__ Board board;
  const auto for_each_place = [&](auto f) {
#pragma unroll
    for (int turn = 0; turn < each; ++turn) {
      const int i = turn * block_threads + int(threadIdx.x);
      const I run = I(blockIdx.x) * (block_items >> depth) + (i >> depth);
      const I line = runs == 1 ? run : I(blockIdx.x) / runs;
      f(board[i], line, ((run - line * runs) << depth) + (i & ((1 << depth) - 1)));
    }
  };
  for_each_place([&](Item& item, I line, I k) {
    item = Item::padding();
    if (line >= I(lines.count) || k >= I(sorted.size)) return;
    if (chosen != nullptr) k = I(chosen[lines.at(line, k % count, count)]) % groups + k / count * groups;
    item = lines.item(line, k);
  });
  __syncthreads();

  const int first = int(threadIdx.x) * each;
  Item own[each];
#pragma unroll
  for (int i = 0; i < each; ++i) own[i] = board[first + i];
#pragma unroll
  for (int round = 0; round < each; ++round) {
#pragma unroll
    for (int i = round % 2; i + 1 < each; i += 2) {
      const Item a = own[i], b = own[i + 1];
      own[i] = b < a ? b : a;
      own[i + 1] = b < a ? a : b;
    }
  }
  board.replace(own);
  for (int run = 2 * each; run <= 1 << depth; run *= 2) {
    const int begin = first & -run;
    board.merge(begin, begin + run / 2, begin + run, first - begin, own);
    board.replace(own);
  }
  for_each_place([&](Item item, I line, I k) {
    if (line < I(lines.count)) sorted.write(lines, line, k, item);
  });
}
)cuda"};

/// A block makes 2048 items of the merger of two sorted runs.
inline constexpr Source merge_source{"merge_runs", items_source, R"cuda(
// How many of the merger's first `wanted` items come from `a`. A warp tries 32 answers at once.
I share_of_first(const Item* a, I a_count, const Item* b, I b_count, I wanted) {
  I low = wanted - smaller(wanted, b_count), high = smaller(wanted, a_count);
  while (low < high) {
    const I step = (high - low + 31) / 32, probe = low + I(threadIdx.x % 32 + 1) * step - 1;
    int before = probe < high && !(b[wanted - 1 - probe] < a[probe]);
    for (int distance = 16; distance > 0; distance /= 2)
      before += __shfl_xor_sync(0xFFFFFFFF, before, distance);
    low += before * step;
    high = smaller(high, low + step - 1);
  }
  return low;
}

KERNEL void merge_runs(Lines lines, const Item* from, I run, I blocks, Sorted sorted) {
  __shared__ Board board;
  __shared__ I shares[2];
  const I size = I(sorted.size), line = I(blockIdx.x) / blocks;
  const I first = I(blockIdx.x) % blocks * block_items, begin = first / run / 2 * 2 * run;
  const I a_count = smaller(run, size - begin), b_count = smaller(run, size - begin - a_count);
  const Item *a = from + line * size + begin, *b = a + a_count;
  const int count = int(smaller(I(block_items), size - first)), thread = int(threadIdx.x);
  if (thread < 64) {
    const I share = share_of_first(a, a_count, b, b_count, first - begin + thread / 32 * count);
    if (thread % 32 == 0) shares[thread / 32] = share;
  }
  __syncthreads();
  const int middle = int(shares[1] - shares[0]);
  a += shares[0];
  b += first - begin - shares[0];
  Item own[each];
#pragma unroll
  for (int turn = 0; turn < each; ++turn) {
    const int i = smaller(turn * block_threads + thread, count - 1);
    own[turn] = *(i < middle ? a + i : b + (i - middle));
  }
#pragma unroll
  for (int turn = 0; turn < each; ++turn) board[turn * block_threads + thread] = own[turn];
  __syncthreads();
  board.merge(0, middle, count, smaller(thread * each, count), own);
  board.replace(own);
#pragma unroll
  for (int turn = 0; turn < each; ++turn) {
    const int i = turn * block_threads + thread;
    sorted.write(lines, line, first + i, board[i]);
  }
}
)cuda"};

/// The position of the first item of each group. A group has every `groups`th element.
inline constexpr Source leaders_source{"find_leaders", items_source, R"cuda(
KERNEL void find_leaders(Lines lines, I groups, int64* leaders) {
  const I line = thread_number() / groups, group = thread_number() % groups;
  if (line >= I(lines.count)) return;
  Item best = Item::padding();
#pragma unroll 8
  for (I k = group; k < I(lines.length); k += groups) best = smaller(best, lines.item(line, k));
  leaders[lines.at(line, group, groups)] = best.position;
}
)cuda"};

class Sorter {
 public:
  Sorter(DataType dtype, const Fold<void, Index>& job, bool descending)
      : lines_{job.input, job.outer * job.inner, job.length, job.inner, descending ? 1 : 0},
        variant_{dtype, 2 * lines_.count * job.length + block_items, 1,
                 size_of(dtype) == 8 ? DataType::uint64 : DataType::uint32} {}

  void find_first(Index kept, Index* positions) const {
    if (lines_.count * kept == 0) return;
    if (lines_.length <= block_items || lines_.length < 16 * kept)
      return sort({.size = lines_.length}, kept, positions);
    // So the two sorts are about as long.
    const Index members = std::lround(std::sqrt(lines_.length / kept));
    const Index groups = divide_up(lines_.length, members);
    const Room leaders(lines_.count * groups * Index{sizeof(Index)});
    const Room best(lines_.count * kept * Index{sizeof(Index)});
    launch(leaders_source, variant_, lines_.count * groups, lines_, groups, leaders.data());
    sort({groups, leaders.data(), groups, lines_.length}, kept, best.data());
    sort({kept * members, best.data(), kept, groups}, kept, positions);
  }

 private:
  static constexpr Index block_items = 8 * block_threads;

  struct Lines {
    const void* input;
    Index count, length, inner, is_descending;
  };
  struct Sorted {
    void *items, *positions;
    Index size, kept;
  };

  /// `size` items of each line: its first, or those that share one of `groups` with one of the
  /// `count` positions that are `chosen`.
  struct Selection {
    Index size;
    const void* chosen = nullptr;
    Index count = 0;
    Index groups = 0;
  };

  void sort(const Selection& items, Index kept, void* positions) const {
    const Index size = items.size;
    const Index runs = divide_up(size, block_items);
    Variant variant = variant_;
    variant.reach = std::max(variant.reach, lines_.count * runs * block_threads);
    const bool is_small = variant.other == DataType::uint32 && !is_wide(variant.reach);
    const Index bytes = runs > 1 ? lines_.count * size * (is_small ? 8 : 16) : 0;
    const Room rooms[] = {Room(bytes), Room(runs > 2 ? bytes : 0)};
    const auto into = [&](Index run, int turn) {
      return Sorted{run < size ? rooms[turn].data() : nullptr, positions, size, kept};
    };

    const auto run_size = static_cast<std::uint64_t>(std::clamp<Index>(size, 8, block_items));
    const int depth = std::countr_zero(std::bit_ceil(run_size));
    launch(sort_source, variant,
           divide_up(lines_.count * runs, block_items >> depth) * block_threads, lines_,
           items.chosen, items.count, items.groups, depth, runs, into(block_items, 0));
    int turn = 0;
    for (Index run = block_items; run < size; run *= 2, turn = 1 - turn) {
      const Index blocks = 2 * run < size ? runs : divide_up(kept, block_items);
      launch(merge_source, variant, lines_.count * blocks * block_threads, lines_,
             rooms[turn].data(), run, blocks, into(2 * run, 1 - turn));
    }
  }

  Lines lines_;
  Variant variant_;
};

}  // namespace gpu

template <class T>
void sort_positions(On<Cuda> /*device*/, const Fold<T, Index>& job, Index kept, bool descending) {
  gpu::Sorter(data_type<T>, {job.input, job.output, job.outer, job.length, job.inner}, descending)
      .find_first(kept, job.output);
}

}  // namespace tfdsl::detail
