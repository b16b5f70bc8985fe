#pragma once

// Connectionist temporal classification (Graves and others, 2006).

#include "tfdsl/formula/extra_math.hpp"
#include "tfdsl/nn/losses/reduction.hpp"
#include "tfdsl/ops/sampling.hpp"
#include "tfdsl/ops/scan.hpp"
#include "tfdsl/ops/sequences.hpp"
#include "tfdsl/ops/transpose.hpp"

namespace tfdsl {

/// The `blank` and `zero_infinity` arguments of PyTorch's `ctc_loss`, with the same defaults.
struct CtcOptions {
  /// The class that stands for no label.
  Index blank = 0;
  /// Whether labels that cannot be aligned cost 0, and not infinity.
  bool zero_infinity = false;
};

namespace detail {

/// [batch, 2 * labels + 1]: the class of each state, which is a blank before and after each label.
template <class Device>
Value<Index, Device> ctc_states(const Value<Index, Device>& labels,
                                const SequenceLengths<Device>& ends, Index classes, Index blank) {
  const char* const op = ends.op();
  if (blank < 0 || blank >= classes)
    fail<ValueError>("{}: the blank {} is outside [0, {})", op, blank, classes);
  check_indices(op, "label", ends.cleared(labels), classes);
  const Index flawed = first_failure(mapped<formula::NotEqual>(op, ends.cleared(labels, Index{-1}),
                                                               formula::Number<Index>{blank}));
  if (flawed < labels.extents.count()) {
    fail<ValueError>("{}: the label at {} is the blank, {}", op,
                     Sizes{position_of(flawed, labels.extents)}, blank);
  }
  const Extents& sizes = labels.extents;
  const auto pairs = padded(
      op, reshaped(ends.cleared(labels, blank), sizes.splice(2, 2, extents_of(1))), 2, 1, 0, blank);
  return padded(op, reshaped(pairs, sizes.with(1, 2 * sizes[1])), 1, 0, 1, blank);
}

/// The forward recursion, on the logarithm of each state's probability. A path stays in its state,
/// goes on to the next, or skips a blank between two different labels.
template <class T, class Device>
Value<T, Device> ctc_costs(const Value<T, Device>& log_probabilities,
                           const SequenceLengths<Device>& steps, const Value<Index, Device>& labels,
                           const SequenceLengths<Device>& ends, const CtcOptions& options) {
  using namespace formula;
  using V = Value<T, Device>;
  const char* const op = steps.op();
  const Extents& sizes = log_probabilities.extents;
  const auto states = ctc_states(labels, ends, sizes[2], options.blank);
  const Index count = states.extents[1];
  const auto back = [&](const auto& x, const auto& first) {
    return shifted(op, x, 1, false, first);
  };
  const auto may_skip =
      mapped<NotEqual>(op, states, back(back(states, options.blank), options.blank));
  const V emitted = transposed(
      taken_along(op, log_probabilities, 2, reshaped(states, extents_of(sizes[0], 1, count))),
      extents_of(1, 0, 2));
  const auto advance = [](auto goes_on, auto skips, auto own, auto next, auto distant,
                          auto emission) {
    const auto nearby = call<LogAddExp>(own, next);
    return select(goes_on, select(skips, call<LogAddExp>(nearby, distant), nearby) + emission, own);
  };
  V alpha = padded(op, V::filled(op, extents_of(sizes[0], 1), 0), 1, 0, count - 1, lowest<T>);
  for (Index step = 0; step < sizes[1]; ++step) {
    const V next = back(alpha, lowest<T>);
    alpha = map_values<T, Device>(
        op, advance, mapped<Less>(op, Value<Index, Device>::filled(op, {}, step), steps.column()),
        may_skip, alpha, next, back(next, lowest<T>),
        extracted(op, emitted, row_layout(emitted.extents, step)));
  }
  const auto last = mapped<Add>(op, ends.column(), ends.column());
  const auto cost = [](auto on_blank, auto on_label, auto forgives) {
    const auto total = call<LogAddExp>(on_blank, on_label);
    return select(zero < forgives && call<IsInfinite>(total), zero, -total);
  };
  return flattened(map_values<T, Device>(op, cost, taken_along(op, alpha, 1, last),
                                         taken_along(op, back(alpha, lowest<T>), 1, last),
                                         Number<T>{options.zero_infinity ? T{1} : T{0}}));
}

}  // namespace detail

/// The negative log-likelihood of each sequence's labels, over all their alignments.
/// `log_probabilities` is [batch, steps, classes], as from `log_softmax`, and `labels` is [batch,
/// any]. Both are padded at the end with anything. Labels that need more steps than they have cost
/// infinity, with a gradient of 0. Before the mean, each cost is divided by its number of labels.
template <Reduction Kind = Reduction::mean, OneOf<FloatTypes> T, class S, class Device,
          OneOf<IntegerTypes> I, class Labels, OneOf<IntegerTypes> J, class Steps,
          OneOf<IntegerTypes> K, class Counts>
  requires(S::rank == 3 && Labels::rank == 2) && OneLengthPerSequence<S, Steps> &&
          OneLengthPerSequence<S, Counts> && OneLengthPerSequence<Labels, Counts>
auto ctc_loss(const Tensor<T, S, Device>& log_probabilities,
              const Tensor<I, Labels, Device>& labels,
              const Tensor<J, Steps, Device>& input_lengths,
              const Tensor<K, Counts, Device>& label_lengths, const CtcOptions& options = {}) {
  using namespace detail;
  using C = Compute<T>;
  constexpr const char* name = "ctc_loss";
  const auto x = cast_value<C>(Access::value(log_probabilities));
  const auto counts = indices_of(label_lengths);
  const SequenceLengths<Device> steps(name, x.extents, indices_of(input_lengths), "input length");
  const SequenceLengths<Device> ends(name, extents_of(x.extents[0], labels.dim(1)), counts,
                                     "label length");
  if (labels.dim(0) != x.extents[0]) {
    fail<ShapeError>("{}: there are {} rows of labels for {} sequences", name, labels.dim(0),
                     x.extents[0]);
  }
  auto costs = ctc_costs(x, steps, indices_of(labels), ends, options);
  if constexpr (Kind == Reduction::mean) {
    costs = mapped<formula::Divide>(
        name, costs, mapped<formula::Maximum>(name, converted<C>(counts), formula::Number<C>{1}));
  }
  return cast<T>(reduced_loss<Kind>(Access::tensor<Shape<dimension<S, 0>>>(costs)));
}

}  // namespace tfdsl
