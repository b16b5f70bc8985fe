#pragma once

// The op under the losses on class labels: a softmax and its logarithm in one kernel.

#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/one_hot.hpp"
#include "tfdsl/ops/softmax.hpp"

namespace tfdsl::detail {

inline void check_one_label_a_row(const char* op, const Extents& logits, const Extents& labels) {
  if (logits.part(0, logits.rank - 1) == labels) return;
  fail<ShapeError>("{}: logits of sizes {} need one label a row, but the labels have sizes {}", op,
                   Sizes{logits}, Sizes{labels});
}

template <class T, class Device>
struct SparseCrossEntropy {
  using V = Value<T, Device>;
  using Labels = Value<Index, Device>;
  static constexpr Keeps keeps{.inputs = 0b11};
  static constexpr const char* name = "sparse_softmax_cross_entropy";

  static V forward(const V& logits, const Labels& labels) {
    check_one_label_a_row(name, logits.extents, labels.extents);
    check_indices(name, "label", labels, logits.extents.back());
    V losses = V::make(name, labels.extents);
    cross_entropy_rows(V::on, rows_of(logits, losses.writable()), labels.data());
    return losses;
  }

  static bool to_batch(Batch& batch) { return batch.stretch(); }

  static void backward(Backward& pass) {
    const V logits{pass.input(0)};
    const Labels labels{pass.input(1)};
    const V upstream{pass.gradient()};
    pass.give(
        0, pass.is_recorded() ? rule(logits, labels, upstream) : fused(logits, labels, upstream));
  }

  /// `upstream * (softmax(logits) - one_hot(labels))`.
  static V rule(const V& logits, const Labels& labels, const V& upstream) {
    using P = Recorded<T, Device>;
    const Extents column = logits.extents.with(logits.extents.rank - 1, 1);
    const V one_hot =
        converted<T>(matches(name, labels, labels.extents.rank, logits.extents.back()));
    const P weights{reshaped(upstream, column)};
    return (weights * (P{softmax_of<false>(logits)} - P{one_hot})).unless_zero(weights);
  }

  static V fused(const V& logits, const Labels& labels, const V& upstream) {
    V gradient = V::make(name, logits.extents);
    cross_entropy_gradient_rows(V::on, rows_of(logits, gradient.writable()), labels.data(),
                                upstream.data());
    return gradient;
  }
};

template <class T, class Device>
Value<T, Device> sparse_cross_entropy(const Value<T, Device>& logits,
                                      const Value<Index, Device>& labels) {
  using C = Compute<T>;
  return cast_value<T>(run(SparseCrossEntropy<C, Device>{}, cast_value<C>(logits), labels));
}

}  // namespace tfdsl::detail
