#pragma once

// The kernels of attention that never store a score (Dao, 2023, "FlashAttention-2"). A block owns
// 128 queries and sweeps over the keys that they see, or the other way round. So each result has
// one writer, and results repeat. Scores and their totals are in powers of two.

#include "tfdsl/backend/cuda/runtime/launch.hpp"

namespace tfdsl::detail::gpu {

/// It follows `tensor_cores_source`, `has_mask`, and the sizes of a head rounded up to 16:
/// `key_width` and `value_width`.
inline constexpr const char* sweep_source = R"cuda(
constexpr int block_rows = block_threads / 32 * 16;
constexpr float log2_e = 1.44269504F;
float infinity() { return __uint_as_float(0x7F800000); }

struct Sequences {
  float* data;
  int64 batch_stride, step_stride;

  Rows head(int sequence, int number, int64 size) const {
    return {data + sequence * batch_stride + number * size, int(step_stride) * 4, int(size)};
  }
};

struct Job {
  Sequences queries, keys, values, output, upstream, of_queries, of_keys, of_values;
  float *log_totals, *means;
  const bool* mask;
  const int64* lengths;
  int64 heads, group, query_count, key_count, key_size, value_size, back, ahead;
};

struct Tiles {
  Tile<key_width> first;
  Tile<value_width> second;
  // Two numbers about each row.
  Some<float, 2> notes[tile_rows];
};

// The rows of a block: queries, or else keys.
template <bool OwnsQueries>
struct Sweep {
  int count, sequence, head, block_row, warp_row, length;
  // The row `r` meets the rows [r + low, r + high) of the other kind, which has `others`.
  int low, high, others;
  const bool* mask;

  explicit Sweep(const Job& job) : count(int(OwnsQueries ? job.query_count : job.key_count)) {
    const uint32 blocks = (count + block_rows - 1) / block_rows, own = blockIdx.x % blocks;
    const uint32 heads = OwnsQueries ? uint32(job.heads) : uint32(job.heads) / uint32(job.group);
    sequence = int(blockIdx.x / blocks / heads);
    head = int(blockIdx.x / blocks % heads);
    // Under a causal mask, the blocks with the most work come first.
    block_row = int(OwnsQueries ? blocks - 1 - own : own) * block_rows;
    warp_row = block_row + int(threadIdx.x) / 32 * 16;
    length = int(job.lengths != nullptr ? job.lengths[sequence] : job.key_count);
    const int shift = length - int(job.query_count);
    low = 1 + (OwnsQueries ? shift - int(job.back) : -shift - int(job.ahead));
    high = OwnsQueries ? shift + int(job.ahead) : int(job.back) - shift;
    others = OwnsQueries ? length : int(job.query_count);
    mask = has_mask ? job.mask + sequence * job.key_count : nullptr;
  }

  int row(int half) const { return warp_row + row_in_warp(half); }
  int begin(int own) const { return own + low > 0 ? own + low : 0; }
  int end(int own) const { return smaller(own + high, others); }
  bool shows_key(int key) const { return key < length && (!has_mask || mask[key]); }

  // Where the totals of a head's queries begin.
  int64 totals_of(const Job& job, int query_head) const {
    return (sequence * job.heads + query_head) * job.query_count;
  }

  // A row that is hidden may hold anything, and reads as zeros.
  template <int Columns>
  Sums<Columns> read(const Rows& rows) const {
    return Sums<Columns>::read(
        rows, warp_row, [&](int own) { return OwnsQueries ? own < count : shows_key(own); });
  }

  // Calls `visit(tiles, scores)` for each tile of the other rows that this warp meets. The next tile
  // is on its way meanwhile. A score that is hidden is minus infinity.
  template <class Note, class Visit>
  void over(const Rows& first, const Rows& second, const Factor<key_width>& own, float scale,
            Note note, Visit visit) const {
    __shared__ Tiles tiles;
    constexpr bool is_masked = OwnsQueries && has_mask;
    const int last = end(smaller(block_row + block_rows, count) - 1), thread = int(threadIdx.x);
    Fetched<key_width> next_first;
    Fetched<value_width> next_second;
    Some<float, 2> next_note;
    const auto fetch = [&](int from) {
      const auto exists = [&](int other) { return other < last && (!is_masked || mask[other]); };
      next_first.read(first, from, exists);
      next_second.read(second, from, exists);
      next_note = thread < tile_rows && exists(from + thread) ? note(from + thread) : Some<float, 2>{};
    };
    fetch(begin(block_row));
    for (int from = begin(block_row); from < last; from += tile_rows) {
      __syncthreads();
      next_first.write(tiles.first);
      next_second.write(tiles.second);
      if (thread < tile_rows) tiles.notes[thread] = next_note;
      __syncthreads();
      fetch(from + tile_rows);
      if (warp_row >= count || from >= end(warp_row + 15) || from + tile_rows <= begin(warp_row))
        continue;
      Sums<tile_rows> scores = times_transposed<!OwnsQueries>(own, tiles.first);
      scores.for_each([&](float& x, int, int) { x *= scale * log2_e; });
      if (is_masked || from < begin(warp_row + 15) || from + tile_rows > end(warp_row)) {
        scores.for_each([&](float& x, int half, int column) {
          if (from + column < row(half) + low || from + column >= end(row(half))) x = -infinity();
          if (is_masked && tiles.notes[column].at[0] == 0) x = -infinity();
        });
      }
      visit(tiles, scores);
    }
  }

  template <class Visit>
  void over_keys(const Job& job, float scale, Visit visit) const {
    const int shared = head / int(job.group);
    const Factor<key_width> own(read<key_width>(job.queries.head(sequence, head, job.key_size)));
    over(job.keys.head(sequence, shared, job.key_size), job.values.head(sequence, shared, job.value_size),
         own, scale, [](int) { return Some<float, 2>{1}; }, visit);
  }
};
)cuda";

/// The softmax is taken as the keys come: when the largest score grows, what has been summed
/// shrinks.
inline constexpr Source attend_source{"attend", "", R"cuda(
KERNEL void __launch_bounds__(block_threads, 1)
attend(const Job __grid_constant__ job, float scale) {
  const Sweep<true> sweep(job);
  Sums<value_width> mixed;
  float top[2] = {-3.4028234e38F, -3.4028234e38F}, total[2] = {};
  sweep.over_keys(job, scale, [&](const Tiles& tiles, Sums<tile_rows>& scores) {
    float next[2] = {top[0], top[1]}, shrink[2];
    scores.for_each([&](float x, int half, int) { next[half] = fmax(next[half], x); });
    UNROLLED (int half = 0; half < 2; ++half) {
      next[half] = across_row(next[half], [](float a, float b) { return fmax(a, b); });
      shrink[half] = power_of_two(top[half] - next[half]);
      top[half] = next[half];
      total[half] *= shrink[half];
    }
    mixed.for_each([&](float& x, int half, int) { x *= shrink[half]; });
    scores.for_each([&](float& x, int half, int) { total[half] += x = power_of_two(x - top[half]); });
    add_product(mixed, scores, tiles.second);
  });

  float factor[2];
  UNROLLED (int half = 0; half < 2; ++half) {
    // It is at least 1, unless every key is hidden.
    const float whole = sum_across_row(total[half]);
    factor[half] = whole == 0 ? 0 : 1 / whole;
    if (sweep.row(half) >= sweep.count || lane_number() % 4 != 0) continue;
    job.log_totals[sweep.totals_of(job, sweep.head) + sweep.row(half)] =
        whole == 0 ? infinity() : fma(log(whole), log2_e, top[half]);
  }
  mixed.write(job.output.head(sweep.sequence, sweep.head, job.value_size), sweep.warp_row,
              sweep.count, [&](float x, int half) { return x * factor[half]; });
}
)cuda"};

/// With weights `p`, the slope of a score is `p * (upstream . value - mean)`, where the mean is
/// `upstream . output`. This kernel leaves those means for the next.
inline constexpr Source query_gradient_source{"differentiate_queries", "", R"cuda(
KERNEL void __launch_bounds__(block_threads, 1)
differentiate_queries(const Job __grid_constant__ job, float scale) {
  const Sweep<true> sweep(job);
  const auto own = [&](const Sequences& all, int64 size) { return all.head(sweep.sequence, sweep.head, size); };
  auto given = sweep.read<value_width>(own(job.upstream, job.value_size));
  auto output = sweep.read<value_width>(own(job.output, job.value_size));
  float mean[2] = {}, size[2] = {}, log_total[2] = {};
  given.for_each([&](float g, int half, int, float y) {
    if (g != 0) mean[half] = fma(g, y, mean[half]);
    size[half] += fabs(g);
  }, output);
  bool is_used[2];
  UNROLLED (int half = 0; half < 2; ++half) {
    mean[half] = sum_across_row(mean[half]);
    is_used[half] = sum_across_row(size[half]) != 0;
    if (sweep.row(half) >= sweep.count) continue;
    const int64 at = sweep.totals_of(job, sweep.head) + sweep.row(half);
    log_total[half] = job.log_totals[at];
    if (lane_number() % 4 == 0) job.means[at] = mean[half];
  }

  const Factor<value_width> upstream(given);
  Sums<key_width> gradient;
  sweep.over_keys(job, scale, [&](const Tiles& tiles, Sums<tile_rows>& scores) {
    Sums<tile_rows> slopes = times_transposed(upstream, tiles.second);
    slopes.for_each([&](float& slope, int half, int, float x) {
      slope = power_of_two(x - log_total[half]) * (slope - mean[half]);
    }, scores);
    add_product(gradient, slopes, tiles.first);
  });
  gradient.write(own(job.of_queries, job.key_size), sweep.warp_row, sweep.count,
                 [&](float x, int half) { return is_used[half] ? x * scale : 0; });
}
)cuda"};

/// It gives the gradients of the keys, of the values, or where the registers suffice, of both.
inline constexpr Source key_gradient_source{"differentiate_keys", "", R"cuda(
KERNEL void __launch_bounds__(block_threads, 1)
differentiate_keys(const Job __grid_constant__ job, float scale) {
  const Sweep<false> sweep(job);
  const auto own = [&](const Sequences& all, int64 size) { return all.head(sweep.sequence, sweep.head, size); };
  const Factor<key_width> keys(sweep.read<key_width>(own(job.keys, job.key_size)));
  const Factor<value_width> values(sweep.read<value_width>(own(job.values, job.value_size)));
  Sums<key_width> of_keys;
  Sums<value_width> of_values;
  const auto visit = [&](const Tiles& tiles, Sums<tile_rows>& weights) {
    weights.for_each([&](float& x, int, int query) { x = power_of_two(x - tiles.notes[query].at[0]); });
    if (wants_values) add_product(of_values, weights, tiles.second);
    if (!wants_keys) return;
    Sums<tile_rows> slopes = times_transposed<true>(values, tiles.second);
    slopes.for_each([&](float& slope, int, int query, float weight) {
      slope = weight * (slope - tiles.notes[query].at[1]);
    }, weights);
    add_product(of_keys, slopes, tiles.first);
  };
  for (int head = sweep.head * int(job.group); head < (sweep.head + 1) * int(job.group); ++head) {
    const auto note = [&](int query) {
      const int64 at = sweep.totals_of(job, head) + query;
      return Some<float, 2>{job.log_totals[at], job.means[at]};
    };
    sweep.over(job.queries.head(sweep.sequence, head, job.key_size),
               job.upstream.head(sweep.sequence, head, job.value_size), keys, scale, note, visit);
  }

  const bool is_shown[2] = {sweep.shows_key(sweep.row(0)), sweep.shows_key(sweep.row(1))};
  if (wants_keys) {
    of_keys.write(own(job.of_keys, job.key_size), sweep.warp_row, sweep.count,
                  [&](float x, int half) { return is_shown[half] ? x * scale : 0; });
  }
  if (wants_values) {
    of_values.write(own(job.of_values, job.value_size), sweep.warp_row, sweep.count,
                    [&](float x, int half) { return is_shown[half] ? x : 0; });
  }
}
)cuda"};

}  // namespace tfdsl::detail::gpu
