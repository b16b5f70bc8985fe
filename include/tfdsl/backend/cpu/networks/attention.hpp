#pragma once

// Attention, a block of one head's queries at a time. The block's weights live in the cache, and
// the gradient computes them again, so memory grows with the length and not with its square.

#include <algorithm>

#include "tfdsl/backend/api/primitives.hpp"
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
        keys_(own(inputs.keys, job.key_size), job.keys, job.key_size, own_mask()),
        values_(own(inputs.values, job.value_size), job.keys, job.value_size, own_mask()),
        stride_(round_up(job.keys, lane_count<T>)),
        weights_(std::min(block_size(job), job.queries) * stride_),
        kept_(job.mask != nullptr ? stride_ : 0) {
    if (job.mask == nullptr) return;
    fill_run(kept_.data(), stride_, T{});
    copy_run(own_mask(), kept_.data(), job.keys);
  }

  void attend(Index block, T* output) const {
    const auto [first, rows, seen] = weigh(block);
    product(weights(), values_.rows,
            own(joined_heads(job_, output), job_.value_size).from(first, 0), rows, job_.value_size,
            seen);
  }

  /// The last block sees all the keys, so it comes first and the others add to what it wrote.
  void differentiate(const T* output_gradient, const AttentionParts<T>& gradients) const {
    const Index blocks = divide_up(job_.queries, block_size(job_));
    const Scratch<T> room(std::min(block_size(job_), job_.queries) * stride_);
    const Strided<const T> scores{room.data(), stride_, 1};
    for (Index block = blocks - 1; block >= 0; --block) {
      const auto [first, rows, seen] = weigh(block);
      const bool adds = block < blocks - 1;
      const auto upstream =
          own(joined_heads(job_, output_gradient), job_.value_size).from(first, 0);
      product(weights().transposed(), upstream, own(gradients.values, job_.value_size), seen,
              job_.value_size, rows, adds);
      product(upstream, values_.rows.transposed(), {room.data(), stride_, 1}, rows, seen,
              job_.value_size);
      for (Index at = 0; at < rows * stride_; at += stride_) {
        softmax_gradient_row(weights_.data() + at, room.data() + at, seen, job_.scale,
                             room.data() + at);
      }
      product(scores, keys_.rows, own(gradients.queries, job_.key_size).from(first, 0), rows,
              job_.key_size, seen);
      product(scores.transposed(), queries_.from(first, 0), own(gradients.keys, job_.key_size),
              seen, job_.key_size, rows, adds);
    }
  }

 private:
  /// Some queries, which give no weight to the keys from `seen` on.
  struct Block {
    Index first;
    Index rows;
    Index seen;
  };

  template <class U>
  [[nodiscard]] Strided<U> own(const Sequences<U>& all, Index size) const {
    return {all.data + sequence_ * all.batch_stride + head_ * size, all.step_stride, 1};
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

  [[nodiscard]] Index visible_to(Index query) const {
    return job_.is_causal ? std::max<Index>(query + 1 + job_.keys - job_.queries, 0) : job_.keys;
  }

  [[nodiscard]] Block weigh(Index block) const {
    const Index first = block * block_size(job_);
    const Index rows = std::min(block_size(job_), job_.queries - first);
    const Index seen = std::max<Index>(visible_to(first + rows - 1), 1);
    product(queries_.from(first, 0), keys_.rows.transposed(), {weights_.data(), stride_, 1}, rows,
            seen, job_.key_size);
    for (Index row = 0; row < rows; ++row)
      weigh_row(weights_.data() + row * stride_, visible_to(first + row), seen);
    return {first, rows, seen};
  }

  /// Scores become weights in whole packets, for which a row has room.
  [[gnu::flatten]] void weigh_row(T* row, Index visible, Index seen) const {
    constexpr Index lanes = lane_count<T>;
    const Lanes<T> hidden = splat(lowest<T>);
    const Lanes<T> scale = splat(job_.scale);
    const T* const kept = job_.mask != nullptr ? kept_.data() : nullptr;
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
  const Index blocks = divide_up(job.queries, cpu::Head<T>::block_size(job));
  cpu::parallel_jobs(job.batch * job.heads * blocks, cpu::Head<T>::is_large(job), [&](Index task) {
    cpu::Head<T>(job, inputs, task / blocks).attend(task % blocks, output);
  });
}

template <class T>
void attend_gradient(On<Cpu> /*device*/, const Attention<T>& job,
                     const AttentionParts<const T>& inputs, const T* upstream,
                     const AttentionParts<T>& gradients) {
  cpu::parallel_jobs(job.batch * job.heads, cpu::Head<T>::is_large(job), [&](Index task) {
    cpu::Head<T>(job, inputs, task).differentiate(upstream, gradients);
  });
}

}  // namespace tfdsl::detail
