#pragma once

// Attention as batched products over all heads, some queries at a time. The gradient computes the
// weights again, so memory does not grow with the square of the length.

#include "tfdsl/backend/cuda/kernels/gemm.hpp"
#include "tfdsl/backend/cuda/kernels/reduce.hpp"
#include "tfdsl/backend/cuda/kernels/softmax.hpp"

namespace tfdsl::detail::gpu {

/// The scores are [batch, heads, queries, keys]. The first of those queries is `left` positions
/// from the end of its sequence.
inline constexpr Source weigh_source{"weigh_scores", team_source, R"cuda(
KERNEL void weigh_scores(int threads, I rows, I keys, T* scores, T scale, I heads, I queries,
                         I left, I back, I ahead, const bool* mask, const int64* lengths) {
  const Team team(threads, rows, keys);
  T* x = scores + team.row * keys;
  const I sequence = team.row / queries / heads;
  const I length = lengths != nullptr ? I(lengths[sequence]) : keys;
  const I position = length - left + team.row % queries;
  if (mask != nullptr) mask += sequence * keys;
  const auto is_seen = [&](I k) {
    return k < length && position - k < back && k - position < ahead && (mask == nullptr || mask[k]);
  };
  const T floor = is_same<T, float> ? T(-3.4028234e38F) : T(-1.7976931348623157e308);
  const T top = team.largest(floor, [&](I k) { return is_seen(k) ? x[k] * scale : floor; });
  const T total = team.sum([&](I k) { return x[k] = is_seen(k) ? exp(x[k] * scale - top) : T(0); });
  // The total is at least 1, unless every key is hidden.
  const T factor = total < T(0.5) ? T(0) : 1 / total;
  team.for_each([&](I k) { x[k] *= factor; });
}
)cuda"};

/// The rows are [batch, heads, keys, size]. A weight of 0 would not cancel NaN in a hidden one.
inline constexpr Source clear_hidden_source{"clear_hidden", "", R"cuda(
KERNEL void clear_hidden(T* rows, I count, I heads, I keys, I size, const bool* mask,
                         const int64* lengths) {
  const I own = thread_number(), row = own / size;
  const I sequence = row / keys / heads, key = row % keys;
  if (own >= count) return;
  if ((mask != nullptr && !mask[sequence * keys + key]) ||
      (lengths != nullptr && key >= lengths[sequence])) rows[own] = T(0);
}
)cuda"};

/// Sequences as [batch * heads, steps, size]. Each head of keys or values is there once for each
/// head of its `group`.
template <class T>
class Heads {
 public:
  Heads(const Attention<T>& job, Index length, Index size, Index group = 1)
      : extents_(extents_of(job.batch, job.heads / group, group, length, size)),
        room_(extents_.count() * Index{sizeof(T)}) {}

  Heads(const Attention<T>& job, Index length, Index size, const Sequences<const T>& from,
        Index group = 1)
      : Heads(job, length, size, group) {
    read_view(On<Cuda>{}, from.data, view_of(from), room_.data<T>());
  }

  void clear_hidden(const Attention<T>& job) const {
    const Index count = extents_.count();
    launch(clear_hidden_source, {data_type<T>, count}, count, room_.data(), count, job.heads,
           job.keys, extents_[4], job.mask, job.lengths);
  }

  /// The sum of each group.
  void write_to(const Sequences<T>& to) const {
    if (extents_[2] == 1) return write_view(On<Cuda>{}, room_.data<T>(), to.data, view_of(to));
    Layout view = view_of(to);
    view.extents[2] = 1;
    const Room sums(view.extents.count() * Index{sizeof(T)});
    reduce<formula::Add>(On<Cuda>{},
                         Fold<T>{room_.data<T>(), sums.data<T>(), extents_.count(0, 2), extents_[2],
                                 extents_.count(3, 5)},
                         T{});
    write_view(On<Cuda>{}, sums.data<T>(), to.data, view);
  }

  template <class Data = const void>
  [[nodiscard]] Matrices<Data> from(Index step) const {
    return {room_.data<T>() + step * extents_[4], extents_[4], extents_[3] * extents_[4]};
  }

 private:
  template <class U>
  [[nodiscard]] Layout view_of(const Sequences<U>& all) const {
    return {extents_, extents_of(all.batch_stride, extents_[4], 0, all.step_stride, 1)};
  }

  Extents extents_;
  Room room_;
};

template <class T>
class Attender {
 public:
  Attender(const Attention<T>& job, const AttentionParts<const T>& inputs)
      : job_(job),
        heads_(job.batch * job.heads),
        at_once_(std::clamp<Index>(process.scratch_limit / (heads_ * job.keys), 1, job.queries)),
        queries_(job, job.queries, job.key_size, inputs.queries),
        keys_(job, job.keys, job.key_size, inputs.keys, job.group),
        values_(job, job.keys, job.value_size, inputs.values, job.group),
        weights_(score_bytes()) {
    if (job.mask == nullptr && job.lengths == nullptr) return;
    keys_.clear_hidden(job);
    values_.clear_hidden(job);
  }

  void attend(T* output) const {
    const Heads<T> mixed(job_, job_.queries, job_.value_size);
    for (Index first = 0; first < job_.queries; first += at_once_) {
      const Index rows = weigh(first);
      product(scores(weights_, rows), values_.from(0), mixed.template from<void>(first), rows,
              job_.value_size, job_.keys);
    }
    mixed.write_to(joined_heads(job_, output));
  }

  void differentiate(const T* output_gradient, const AttentionParts<T>& gradients) const {
    const Heads<T> upstream(job_, job_.queries, job_.value_size,
                            joined_heads(job_, output_gradient));
    const Heads<T> queries(job_, job_.queries, job_.key_size);
    const Heads<T> keys(job_, job_.keys, job_.key_size, job_.group);
    const Heads<T> values(job_, job_.keys, job_.value_size, job_.group);
    const Room slopes(score_bytes());
    for (Index first = 0; first < job_.queries; first += at_once_) {
      const Index rows = weigh(first);
      const std::uint64_t summed = Gemm::transpose_a | (first > 0 ? Gemm::accumulate : Gemm::plain);
      product(scores(weights_, rows), upstream.from(first), values.template from<void>(0),
              job_.keys, job_.value_size, rows, summed);
      product(upstream.from(first), values_.from(0), scores<void>(slopes, rows), rows, job_.keys,
              job_.value_size, Gemm::transpose_b);
      launch_rows(softmax_gradient_source, data_type<T>, heads_ * rows, job_.keys, weights_.data(),
                  slopes.data(), slopes.data(), Bits::of(job_.scale));
      product(scores(slopes, rows), keys_.from(0), queries.template from<void>(first), rows,
              job_.key_size, job_.keys);
      product(scores(slopes, rows), queries_.from(first), keys.template from<void>(0), job_.keys,
              job_.key_size, rows, summed);
    }
    queries.write_to(gradients.queries);
    keys.write_to(gradients.keys);
    values.write_to(gradients.values);
  }

 private:
  [[nodiscard]] Index score_bytes() const {
    return heads_ * at_once_ * job_.keys * Index{sizeof(T)};
  }

  template <class Data = const void>
  [[nodiscard]] Matrices<Data> scores(const Room& room, Index rows) const {
    return {room.data(), job_.keys, rows * job_.keys};
  }

  void product(Matrices<const void> a, Matrices<const void> b, Matrices<void> result, Index rows,
               Index columns, Index depth, std::uint64_t flags = 0) const {
    multiply({a, b, result, rows, columns, depth, heads_, flags}, data_type<T>);
  }

  /// The weights of the queries from `first`. It returns how many those are.
  [[nodiscard]] Index weigh(Index first) const {
    const Index rows = std::min(at_once_, job_.queries - first);
    product(queries_.from(first), keys_.from(0), scores<void>(weights_, rows), rows, job_.keys,
            job_.key_size, Gemm::transpose_b);
    launch_rows(weigh_source, data_type<T>, heads_ * rows, job_.keys, weights_.data(),
                Bits::of(job_.scale), job_.heads, rows, job_.queries - first, job_.reach_back(),
                job_.reach_ahead(), job_.mask, job_.lengths);
    return rows;
  }

  const Attention<T>& job_;
  Index heads_;
  Index at_once_;
  Heads<T> queries_;
  Heads<T> keys_;
  Heads<T> values_;
  Room weights_;
};

}  // namespace tfdsl::detail::gpu
