#pragma once

// Draws with given probabilities. As in random.hpp, a `Generator` may come first. A draw is a
// constant to `grad`.

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/argmax.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/random.hpp"

namespace tfdsl {
namespace detail {

/// The position of the first element of `holds` that is false; their count if there is none.
template <class Device>
Index first_failure(const Value<bool, Device>& holds) {
  const auto flags = Value<bool, Cpu>::from(holds);
  const Index count = flags.extents.count();
  const bool* const first = flags.inspected(0, count);
  return std::find(first, first + count, false) - first;
}

template <class Device>
Value<bool, Device> coin_flips(Generator& generator, const Value<double, Device>& probabilities,
                               const Extents& extents) {
  constexpr const char* name = "random_bernoulli";
  const auto is_valid = [](auto p) { return formula::zero <= p && p <= formula::one; };
  const Index flawed = first_failure(map_untaped<double, Device>(name, is_valid, probabilities));
  if (flawed < probabilities.extents.count()) {
    fail<ValueError>("{}: a probability must be in [0, 1], not {}", name,
                     probabilities.element(flawed));
  }
  return mapped<formula::Less>(
      name, draw<double, Device>(name, generator, extents, Distribution::uniform), probabilities);
}

/// The largest of each row, which must be finite.
template <class Device>
Value<double, Device> largest_logits(const char* op, const Value<double, Device>& logits) {
  const int last = logits.extents.rank - 1;
  const auto largest =
      fold<formula::Maximum>(logits, axis_bit(last), lowest<double>, logits.extents.with(last, 1));
  if (const Index row = first_failure(mapped<formula::IsFinite>(op, largest));
      row < largest.extents.count()) {
    fail<ValueError>("{}: the largest logit in row {} of {} is {}", op, row, Sizes{logits.extents},
                     largest.element(row));
  }
  return largest;
}

/// The largest of the logits after each has had Gumbel noise added.
template <class Device>
Value<Index, Device> drawn_classes(Generator& generator, const Value<double, Device>& logits) {
  using formula::call;
  constexpr const char* name = "random_categorical";
  const int last = logits.extents.rank - 1;
  const auto largest = largest_logits(name, logits);
  const auto perturb = [](auto logit, auto top, auto noise) {
    return logit - top - call<formula::Log>(-call<formula::Log>(noise));
  };
  const auto noise = draw<double, Device>(name, generator, logits.extents, Distribution::uniform);
  return run(ArgBest<formula::Greater, double, Device>{name, last},
             map_untaped<double, Device>(name, perturb, logits, largest, noise));
}

}  // namespace detail

/// A `bool` for each element, true with that probability.
template <MutableGenerator G, OneOf<FloatTypes> T, class S, class Device>
auto random_bernoulli(G&& generator, const Tensor<T, S, Device>& probabilities) {
  using namespace detail;
  const auto value = converted<double>(Access::value(probabilities));
  return Access::tensor<Normal<S>>(coin_flips(generator, value, value.extents));
}

template <OneOf<FloatTypes> T, class S, class Device>
auto random_bernoulli(const Tensor<T, S, Device>& probabilities) {
  return random_bernoulli(detail::split_default_generator(), probabilities);
}

/// The same with one probability for all. `sizes...` are the run-time dimensions of `S`.
template <ShapeType S, DeviceType Device = Cpu, MutableGenerator G, IndexType... Sizes>
  requires OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
auto random_bernoulli(G&& generator, double probability, Sizes... sizes) {
  using namespace detail;
  return Access::tensor<Normal<S>>(
      coin_flips(generator, Value<double, Device>::filled("random_bernoulli", {}, probability),
                 extents_for<S>(sizes...)));
}

template <ShapeType S, DeviceType Device = Cpu, IndexType... Sizes>
  requires OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
auto random_bernoulli(double probability, Sizes... sizes) {
  return random_bernoulli<S, Device>(detail::split_default_generator(), probability, sizes...);
}

/// A `std::int64_t` class for each row, with the probabilities `softmax(logits)`: [..., classes]
/// gives [...]. A row whose largest logit is not finite is a `ValueError`.
template <MutableGenerator G, OneOf<FloatTypes> T, class S, class Device>
  requires RankAtLeast<S, 1>
auto random_categorical(G&& generator, const Tensor<T, S, Device>& logits) {
  using namespace detail;
  return Access::tensor<Without<S, -1>>(
      drawn_classes(generator, converted<double>(Access::value(logits))));
}

template <OneOf<FloatTypes> T, class S, class Device>
  requires RankAtLeast<S, 1>
auto random_categorical(const Tensor<T, S, Device>& logits) {
  return random_categorical(detail::split_default_generator(), logits);
}

}  // namespace tfdsl
