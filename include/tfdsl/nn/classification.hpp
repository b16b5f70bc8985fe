#pragma once

// The loss and the measures of a classifier, from logits of [..., classes] and labels of [...].

#include <algorithm>
#include <cstdint>
#include <optional>

#include "tfdsl/nn/losses.hpp"
#include "tfdsl/ops/argmax.hpp"
#include "tfdsl/ops/checks.hpp"
#include "tfdsl/ops/segment.hpp"

namespace tfdsl {

/// The counterparts of PyTorch's `label_smoothing` and `ignore_index`, for `cross_entropy`.
struct CrossEntropyOptions {
  /// The share of each label that is spread evenly over all the classes.
  double label_smoothing = 0;
  /// Rows with this label, such as padding, do not count.
  std::optional<Index> ignored_label = std::nullopt;
};

/// Selects the rows that `accuracy` and `confusion_matrix` count. By default they count all.
struct MetricOptions {
  /// Rows with this label, such as padding, do not count.
  std::optional<Index> ignored_label = std::nullopt;
};

namespace detail {

/// Which rows count, and their labels; those of the others are 0.
template <class Device>
struct LabelledRows {
  Value<bool, Device> counts;
  Value<Index, Device> labels;

  LabelledRows(const char* op, const Extents& logits, const Value<Index, Device>& given,
               std::optional<Index> ignored)
      : counts(Value<bool, Device>::filled(op, given.extents, true)), labels(given) {
    check_one_label_a_row(op, logits, given.extents);
    if (ignored) {
      const auto differs = [](auto label, auto other) { return !equal(label, other); };
      counts = map_values<Index, Device>(op, differs, given, formula::Number<Index>{*ignored});
      labels = masked(op, counts, given);
    }
    check_indices(op, "label", labels, logits.back());
  }
};

template <class T, class Device>
Value<T, Device> total_of(const Value<T, Device>& x) {
  return summed(x, all_axes(x.extents.rank), {});
}

/// 0 if the whole is.
template <class T, class Device>
Value<T, Device> share_of(const char* op, const Value<T, Device>& part,
                          const Value<T, Device>& whole) {
  const auto rule = [](auto a, auto b) {
    return a / select(equal(b, formula::zero), formula::one, b);
  };
  return map_values<T, Device>(op, rule, part, whole);
}

/// `weights` may have no buffer.
template <class T, class Device>
Value<T, Device> mean_cross_entropy(const Value<T, Device>& logits,
                                    const Value<Index, Device>& labels,
                                    const Value<T, Device>& weights,
                                    const CrossEntropyOptions& options) {
  using P = Recorded<T, Device>;
  constexpr const char* name = "cross_entropy";
  const auto smoothing = static_cast<T>(options.label_smoothing);
  if (!is_within(smoothing, 0, 1)) {
    fail<ValueError>("{}: label_smoothing must be in [0, 1], not {}", name,
                     options.label_smoothing);
  }
  const LabelledRows<Device> rows(name, logits.extents, labels, options.ignored_label);
  P losses{sparse_cross_entropy(logits, rows.labels)};
  P shares{converted<T>(rows.counts)};
  if (weights.buffer) {
    check_channels(name, logits.extents, "vector of weights", weights.extents);
    shares = shares * P{gathered(name, weights, 0, rows.labels)};
    losses = (losses * shares).unless_zero(shares);
  }
  if (smoothing > 0) {
    P spread{softmax_of<true>(logits)};
    if (weights.buffer) spread = (spread * P{weights}).unless_zero(P{weights});
    spread = {summed<T, Device>(spread, axis_bit(labels.extents.rank), labels.extents)};
    const P kept = P::number(1 - smoothing);
    losses = (losses * kept).unless_zero(kept) -
             spread * P::number(smoothing / static_cast<T>(logits.extents.back()));
  }
  if (options.ignored_label) losses = {masked<T, Device>(name, rows.counts, losses)};
  return share_of(name, total_of<T, Device>(losses), total_of<T, Device>(shares));
}

template <class T, class Device>
Value<Index, Device> guesses_of(const char* op, const Value<T, Device>& logits) {
  return run(ArgBest<formula::Greater, T, Device>{op, logits.extents.rank - 1}, logits);
}

}  // namespace detail

/// The mean of `sparse_softmax_cross_entropy` over the rows that count, or 0 if none does.
template <OneOf<FloatTypes> T, class Logits, class Device, OneOf<IntegerTypes> I, class Labels,
          class Other>
  requires SameDevice<Device, Other> && OneLabelPerRow<Logits, Labels>
Tensor<T, Shape<>, Device> cross_entropy(const Tensor<T, Logits, Device>& logits,
                                         const Tensor<I, Labels, Other>& labels,
                                         const CrossEntropyOptions& options = {}) {
  using namespace detail;
  return Access::tensor<Shape<>>(cast_value<T>(mean_cross_entropy(
      cast_value<Compute<T>>(Access::value(logits)), indices_of(labels), {}, options)));
}

/// Each row counts by the weight of its label's class, as in PyTorch.
template <OneOf<FloatTypes> T, class Logits, class Device, OneOf<IntegerTypes> I, class Labels,
          class Other, class Weights>
  requires SameDevice<Device, Other> && OneLabelPerRow<Logits, Labels> &&
           OneValuePerChannel<Logits, Weights>
Tensor<T, Shape<>, Device> cross_entropy(const Tensor<T, Logits, Device>& logits,
                                         const Tensor<I, Labels, Other>& labels,
                                         const Tensor<T, Weights, Device>& class_weights,
                                         const CrossEntropyOptions& options = {}) {
  using namespace detail;
  using C = Compute<T>;
  return Access::tensor<Shape<>>(
      cast_value<T>(mean_cross_entropy(cast_value<C>(Access::value(logits)), indices_of(labels),
                                       cast_value<C>(Access::value(class_weights)), options)));
}

/// The share of the rows whose largest logit is at their label, or 0 if none counts.
template <OneOf<FloatTypes> T, class Logits, class Device, OneOf<IntegerTypes> I, class Labels,
          class Other>
  requires SameDevice<Device, Other> && OneLabelPerRow<Logits, Labels>
Tensor<float, Shape<>, Device> accuracy(const Tensor<T, Logits, Device>& logits,
                                        const Tensor<I, Labels, Other>& labels,
                                        const MetricOptions& options = {}) {
  using namespace detail;
  constexpr const char* name = "accuracy";
  const LabelledRows<Device> rows(name, Access::value(logits).extents, indices_of(labels),
                                  options.ignored_label);
  const auto is_right = [](auto guess, auto label, auto counts) {
    return equal(guess, label) && counts;
  };
  const auto right = map_values<Index, Device>(
      name, is_right, guesses_of(name, Access::value(logits)), rows.labels, rows.counts);
  return Access::tensor<Shape<>>(
      share_of(name, total_of(cast_value<float>(right)), total_of(cast_value<float>(rows.counts))));
}

/// A square matrix of counts: element (i, j) is the number of rows with label i whose largest logit
/// is at j.
template <OneOf<FloatTypes> T, class Logits, class Device, OneOf<IntegerTypes> I, class Labels,
          class Other>
  requires SameDevice<Device, Other> && OneLabelPerRow<Logits, Labels>
auto confusion_matrix(const Tensor<T, Logits, Device>& logits,
                      const Tensor<I, Labels, Other>& labels, const MetricOptions& options = {}) {
  using namespace detail;
  constexpr const char* name = "confusion_matrix";
  const LabelledRows<Device> rows(name, Access::value(logits).extents, indices_of(labels),
                                  options.ignored_label);
  const Extents square = extents_of(logits.dim(-1), logits.dim(-1));
  const auto cell = [](auto label, auto classes, auto guess) { return label * classes + guess; };
  const auto cells =
      map_values<Index, Device>(name, cell, rows.labels, formula::Number<Index>{square[0]},
                                guesses_of(name, Access::value(logits)));
  return Access::tensor<Shape<dimension<Logits, -1>, dimension<Logits, -1>>>(reshaped(
      segment_sums(name, converted<Index>(rows.counts), cells, checked_count(name, square)),
      square));
}

}  // namespace tfdsl
