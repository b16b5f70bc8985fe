#pragma once

// Attention of one query, as in decoding. Its time is that of reading the keys and values, so a
// task takes a run of steps for all heads, in the order of memory. The runs' results are then
// merged, as in Dao and others' Flash-Decoding (2023).

#include <algorithm>
#include <cmath>
#include <limits>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/products/gemm.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

template <class T>
Strided<T> head_of(const Sequences<T>& all, Index sequence, Index head, Index size) {
  return {all.data + sequence * all.batch_stride + head * size, all.step_stride, 1};
}

/// Those that a query may see, but for a mask.
template <class T>
Range visible_keys(const Attention<T>& job, Index sequence, Index query) {
  const Index length = job.lengths != nullptr ? job.lengths[sequence] : job.keys;
  const Index position = length - job.queries + query;
  return {std::max<Index>(position + 1 - job.reach_back(), 0),
          std::clamp<Index>(position + job.reach_ahead(), 0, length)};
}

template <class T>
class LastQuery {
 public:
  /// A run is added up in order, so a very long one would lose digits.
  static bool takes(const Attention<T>& job) {
    return job.queries == 1 && job.mask == nullptr &&
           job.reach_back() <= most_runs * deepest_product;
  }

  LastQuery(const Attention<T>& job, const AttentionParts<const T>& inputs)
      : job_(job),
        inputs_(inputs),
        runs_(std::min(most_runs, 2 * divide_up(job.reach_back(), 16 * block))),
        stride_(job.value_size + 2),
        // The same room for any length, so that a longer one takes no new block from the heap.
        sums_(job.batch * most_runs * job.heads * stride_) {}

  void attend(T* output) const {
    const Index read = job_.batch * job_.reach_back() * job_.heads * job_.key_size;
    parallel_tasks(job_.batch * runs_, read >= 2 * parallel_grain ? team.size() : 1,
                   [&](Index task, int /*member*/) { add_up(task / runs_, task % runs_); });
    for (Index head = 0; head < job_.batch * job_.heads; ++head)
      merge(head / job_.heads, head % job_.heads, output + head * job_.value_size);
  }

 private:
  static constexpr Index block = 32;
  static constexpr Index most_runs = 16;
  static constexpr T floor = std::numeric_limits<T>::lowest();

  /// Of some keys: the sums of `weight * value` and of `weight`, which is `exp(score - top)`.
  struct Sum {
    T& top;
    T& total;
    T* values;
  };

  [[nodiscard]] Sum sum_of(Index sequence, Index run, Index head) const {
    T* const own = sums_.data() + ((sequence * runs_ + run) * job_.heads + head) * stride_;
    return {own[0], own[1], own + 2};
  }

  void add_up(Index sequence, Index run) const {
    const Range all = visible_keys(job_, sequence, 0);
    const Range own = share(all.size(), block, run, runs_);
    for (Index head = 0; head < job_.heads; ++head) {
      const Sum sum = sum_of(sequence, run, head);
      sum.top = floor;
      sum.total = 0;
      fill_run(sum.values, job_.value_size, T{});
    }
    const Index end = all.begin + own.end;
    for (Index first = all.begin + own.begin; first < end; first += block) {
      const Range steps{first, std::min(first + block, end)};
      for (Index head = 0; head < job_.heads; ++head)
        add_block(sequence, head, steps, sum_of(sequence, run, head));
    }
  }

  void add_block(Index sequence, Index head, Range steps, const Sum& sum) const {
    // A head reads a little of each step, which the processor would not foresee. So each head of a
    // group asks for its share of the next block, in portions that keep memory at work.
    const auto rows = [&](const Sequences<const T>& all, Index size) {
      const auto own = head_of(all, sequence, head / job_.group, size).from(steps.begin, 0);
      for (Index step = block + head % job_.group; step < 2 * block; step += job_.group)
        prefetch(own.from(step, 0).data, size);
      return own;
    };
    T weights[block];
    dot_columns<T>({head_of(inputs_.queries, sequence, head, job_.key_size).data,
                    rows(inputs_.keys, job_.key_size).transposed(), nullptr, weights, steps.size(),
                    job_.key_size});
    weigh(weights, steps.size(), sum);
    add_scaled_rows<T>({weights, rows(inputs_.values, job_.value_size), sum.values, sum.values,
                        job_.value_size, steps.size()});
  }

  /// Scores become weights, and `sum` is scaled down if one of them is the new top.
  [[gnu::flatten, gnu::noinline]] void weigh(T* row, Index count, const Sum& sum) const {
    Lanes<T> tops = splat(sum.top);
    for_each_place<T>(count, [&](Place<T> at) {
      const Lanes<T> score = at.padded(at.load(row) * splat(job_.scale), lowest<T>);
      tops = larger(tops, score);
      store(row + at.first, score);
    });
    if (const T top = largest_lane(tops); top > sum.top) {
      const T factor = std::exp(sum.top - top);
      scale(sum.values, factor);
      sum.total *= factor;
      sum.top = top;
    }
    Lanes<T> total = splat(T{});
    for (Index i = 0; i < count; i += lane_count<T>) {
      const Lanes<T> weight = compute(formula::Exp{}, load(row + i) - splat(sum.top));
      store(row + i, weight);
      total = total + weight;
    }
    sum.total += sum_of_lanes(total);
  }

  void scale(T* values, T factor) const {
    for_each_place<T>(job_.value_size,
                      [&](Place<T> at) { at.store(values, at.load(values) * splat(factor)); });
  }

  [[gnu::flatten, gnu::noinline]] void merge(Index sequence, Index head, T* output) const {
    T top = floor;
    for (Index run = 0; run < runs_; ++run) top = std::max(top, sum_of(sequence, run, head).top);
    T total = 0;
    T factors[most_runs];
    for (Index run = 0; run < runs_; ++run) {
      const Sum sum = sum_of(sequence, run, head);
      factors[run] = std::exp(sum.top - top);
      total += factors[run] * sum.total;
    }
    add_scaled_rows<T>({factors,
                        {sum_of(sequence, 0, head).values, job_.heads * stride_, 1},
                        nullptr,
                        output,
                        job_.value_size,
                        runs_});
    // The total is at least 1, unless there is no key.
    scale(output, 1 / std::max(total, T{0.5}));
  }

  const Attention<T>& job_;
  const AttentionParts<const T>& inputs_;
  Index runs_;
  Index stride_;
  Scratch<T> sums_;
};

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET
