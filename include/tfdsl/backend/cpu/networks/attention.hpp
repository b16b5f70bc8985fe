#pragma once

// Attention, a block of one head's queries at a time. The block's weights live in the cache, and
// the gradient computes them again, so memory grows with the length and not with its square.

#include <algorithm>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/networks/last_query.hpp"
#include "tfdsl/backend/cpu/networks/softmax.hpp"
#include "tfdsl/backend/cpu/products/gemm.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

/// Keys or values. A hidden row has the weight 0, which would not cancel NaN or infinity, so if one
/// holds any, the rows are copied with zeros for the hidden ones.
template <class T>
struct MaskedRows {
  MaskedRows(Strided<const T> given, Index count, Index size, const bool* mask)
      : rows(given),
        copy_(mask != nullptr && hides_non_finite(count, size, mask) ? count * size : 0) {
    if (copy_.data() == nullptr) return;
    for (Index row = 0; row < count; ++row) {
      T* const to = copy_.data() + row * size;
      mask[row] ? copy_run(given.from(row, 0).data, to, size) : fill_run(to, size, T{});
    }
    rows = {copy_.data(), size, 1};
  }

  Strided<const T> rows;

 private:
  [[nodiscard]] bool hides_non_finite(Index count, Index size, const bool* mask) const {
    Lanes<T> total = splat(T{});
    for (Index row = 0; row < count; ++row) {
      if (!mask[row]) total = total + fold_packets<formula::Add>(rows.from(row, 0).data, size, T{});
    }
    return !holds_finite(sum_of_lanes(total));
  }

  Scratch<T> copy_;
};

/// One head of one sequence.
template <class T>
class Head {
 public:
  /// Short blocks pass over more of what a causal mask hides; long ones pack the keys less often.
  static Index block_size(const Attention<T>& job) {
    return job.is_causal && job.keys <= 192 ? 48 : 96;
  }

  static bool is_large(const Attention<T>& job) {
    return is_worth_threads(job.batch * job.heads * std::max<Index>(job.queries, 8) * job.keys,
                            job.key_size + job.value_size);
  }

  Head(const Attention<T>& job, const AttentionParts<const T>& inputs, Index number)
      : job_(job),
        sequence_(number / job.heads),
        head_(number % job.heads),
        queries_(own(inputs.queries, job.key_size)),
        keys_(shared(inputs.keys, job.key_size), job.keys, job.key_size, own_mask()),
        values_(shared(inputs.values, job.value_size), job.keys, job.value_size, own_mask()),
        stride_(round_up(job.keys, lane_count<T>) + (job.window > 0 ? lane_count<T> : 0)),
        weights_(std::min(block_size(job), job.queries) * stride_),
        kept_(job.mask != nullptr ? stride_ : 0) {
    if (job.mask == nullptr) return;
    fill_run(kept_.data(), stride_, T{});
    copy_run(own_mask(), kept_.data(), job.keys);
  }

  void attend(Index block, T* output) const {
    const auto [first, rows, from, seen] = weigh(block);
    product(weights(), values_.rows.from(from, 0),
            own(joined_heads(job_, output), job_.value_size).from(first, 0), rows, job_.value_size,
            seen);
  }

  /// The heads of a group must come in order. As a rule the last block sees all the keys, so it
  /// comes first and the others add to what it wrote.
  void differentiate(const T* output_gradient, const AttentionParts<T>& gradients) const {
    const Index blocks = divide_up(job_.queries, block_size(job_));
    const Scratch<T> room(std::min(block_size(job_), job_.queries) * stride_);
    const Strided<const T> scores{room.data(), stride_, 1};
    const auto of_keys = shared(gradients.keys, job_.key_size);
    const auto of_values = shared(gradients.values, job_.value_size);
    for (Index block = blocks - 1; block >= 0; --block) {
      const auto [first, rows, from, seen] = weigh(block);
      const bool is_first = block == blocks - 1 && head_ % job_.group == 0;
      const bool adds = !is_first || seen < job_.keys;
      for (Index key = 0; is_first && adds && key < job_.keys; ++key) {
        fill_run(of_keys.from(key, 0).data, job_.key_size, T{});
        fill_run(of_values.from(key, 0).data, job_.value_size, T{});
      }
      const auto upstream =
          own(joined_heads(job_, output_gradient), job_.value_size).from(first, 0);
      product(weights().transposed(), upstream, of_values.from(from, 0), seen, job_.value_size,
              rows, adds);
      product(upstream, values_.rows.from(from, 0).transposed(), {room.data(), stride_, 1}, rows,
              seen, job_.value_size);
      for (Index at = 0; at < rows * stride_; at += stride_) {
        softmax_gradient_row(weights_.data() + at, room.data() + at, seen, job_.scale,
                             room.data() + at);
      }
      product(scores, keys_.rows.from(from, 0),
              own(gradients.queries, job_.key_size).from(first, 0), rows, job_.key_size, seen);
      product(scores.transposed(), queries_.from(first, 0), of_keys.from(from, 0), seen,
              job_.key_size, rows, adds);
    }
  }

 private:
  /// Some queries, which give weight only to the `seen` keys that begin at `from`.
  struct Block {
    Index first;
    Index rows;
    Index from;
    Index seen;
  };

  template <class U>
  [[nodiscard]] Strided<U> own(const Sequences<U>& all, Index size) const {
    return head_of(all, sequence_, head_, size);
  }

  template <class U>
  [[nodiscard]] Strided<U> shared(const Sequences<U>& all, Index size) const {
    return head_of(all, sequence_, head_ / job_.group, size);
  }

  [[nodiscard]] const bool* own_mask() const {
    return job_.mask != nullptr ? job_.mask + sequence_ * job_.keys : nullptr;
  }

  [[nodiscard]] Strided<const T> weights() const { return {weights_.data(), stride_, 1}; }

  static void product(Strided<const T> a, Strided<const T> b, Strided<T> result, Index rows,
                      Index columns, Index depth, bool adds = false) {
    auto job = of_matrices(a, b, result, rows, columns, depth);
    job.accumulates = adds;
    multiply_deep(job);
  }

  [[nodiscard]] Block weigh(Index block) const {
    const Index first = block * block_size(job_);
    const Index rows = std::min(block_size(job_), job_.queries - first);
    const auto visible = [&](Index row) { return visible_keys(job_, sequence_, first + row); };
    const Index from = visible(0).begin;
    const Index seen = std::max<Index>(visible(rows - 1).end - from, 1);
    product(queries_.from(first, 0), keys_.rows.from(from, 0).transposed(),
            {weights_.data(), stride_, 1}, rows, seen, job_.key_size);
    for (Index row = 0; row < rows; ++row) {
      const Range keys = visible(row);
      T* const scores = weights_.data() + row * stride_;
      fill_run(scores, keys.begin - from, T{});
      weigh_row(scores + keys.begin - from, keys, from + seen - keys.begin);
    }
    return {first, rows, from, seen};
  }

  /// The scores of `keys` become weights, and the rest of `seen` zeros. It writes whole packets,
  /// for which a row has room.
  [[gnu::flatten]] void weigh_row(T* row, Range keys, Index seen) const {
    constexpr Index lanes = lane_count<T>;
    const Index visible = keys.size();
    const Lanes<T> hidden = splat(lowest<T>);
    const Lanes<T> scale = splat(job_.scale);
    const T* const kept = job_.mask != nullptr ? kept_.data() + keys.begin : nullptr;
    Lanes<T> top = splat(std::numeric_limits<T>::lowest());
    for_each_place<T>(visible, [&](Place<T> at) {
      Lanes<T> score = at.padded(at.load(row) * scale, lowest<T>);
      if (kept != nullptr)
        score = compute(formula::Where{}, splat(T{}) < load(kept + at.first), score, hidden);
      top = larger(top, score);
      store(row + at.first, score);
    });
    top = splat(largest_lane(top));
    const T total = sum_over_places<T>(round_up(visible, lanes), [&](Place<T> at, Lanes<T> sum) {
      const Lanes<T> weight = compute(formula::Exp{}, load(row + at.first) - top);
      store(row + at.first, weight);
      return sum + weight;
    });
    // The total is at least 1, unless every key is hidden.
    const Lanes<T> factor = splat(1 / std::max(total, T{0.5}));
    Index i = 0;
    for (; i < visible; i += lanes) store(row + i, load(row + i) * factor);
    for (; i < seen; i += lanes) store(row + i, splat(T{}));
  }

  const Attention<T>& job_;
  Index sequence_;
  Index head_;
  Strided<const T> queries_;
  MaskedRows<T> keys_;
  MaskedRows<T> values_;
  Index stride_;
  Scratch<T> weights_;
  /// The mask as ones and zeros.
  Scratch<T> kept_;
};

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

/// `output` is [batch, queries, heads, value_size].
template <class T>
void attend(On<Cpu> /*device*/, const Attention<T>& job, const AttentionParts<const T>& inputs,
            T* output) {
  if (cpu::LastQuery<T>::takes(job)) return cpu::LastQuery<T>(job, inputs).attend(output);
  const Index blocks = divide_up(job.queries, cpu::Head<T>::block_size(job));
  cpu::parallel_jobs(job.batch * job.heads * blocks, cpu::Head<T>::is_large(job), [&](Index task) {
    cpu::Head<T>(job, inputs, task / blocks).attend(task % blocks, output);
  });
}

template <class T>
void attend_gradient(On<Cpu> /*device*/, const Attention<T>& job,
                     const AttentionParts<const T>& inputs, const T* upstream,
                     const AttentionParts<T>& gradients) {
  cpu::parallel_jobs(job.batch * job.key_heads(), cpu::Head<T>::is_large(job), [&](Index task) {
    for (Index head = task * job.group; head < (task + 1) * job.group; ++head)
      cpu::Head<T>(job, inputs, head).differentiate(upstream, gradients);
  });
}

}  // namespace tfdsl::detail
