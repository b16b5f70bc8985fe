#pragma once

// Draws with given probabilities. As in random.hpp, a `Generator` may come first. A draw is a
// constant to `grad`.

#include "tfdsl/core/elementwise.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/argmax.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/random.hpp"

namespace tfdsl {
namespace detail {

/// The position of the first element of `holds` that is false; their count if there is none.
inline Index first_failure(const Value<bool, Cpu>& holds) {
  return find_outside(On<Cpu>{}, converted<Index>(holds).data(), holds.extents.count(), 1, 2);
}

template <class V>
Value<bool, Cpu> coin_flips(Generator& generator, const V& probabilities, const Extents& extents) {
  constexpr const char* name = "random_bernoulli";
  const auto is_valid = [](auto p) { return formula::zero <= p && p <= formula::one; };
  const Index flawed = first_failure(map_values<double, Cpu>(name, is_valid, probabilities));
  if (flawed < probabilities.extents.count()) {
    fail<ValueError>("{}: a probability must be in [0, 1], not {}", name,
                     probabilities.data()[flawed]);
  }
  return mapped<formula::Less>(name, draw<double>(name, generator, extents, Distribution::uniform),
                               probabilities);
}

/// The largest of the logits after each has had Gumbel noise added.
template <class V>
Value<Index, Cpu> drawn_classes(Generator& generator, const V& logits) {
  using formula::call;
  constexpr const char* name = "random_categorical";
  const int last = logits.extents.rank - 1;
  const auto largest =
      fold<formula::Maximum>(logits, axis_bit(last), lowest<double>, logits.extents.part(0, last));
  if (const Index row = first_failure(mapped<formula::IsFinite>(name, largest));
      row < largest.extents.count()) {
    fail<ValueError>("{}: the largest logit in row {} of {} is {}", name, row,
                     Sizes{logits.extents}, largest.data()[row]);
  }
  const Array top{largest.buffer, {}, logits.extents.with(last, 1)};
  const V noise = draw<double>(name, generator, logits.extents, Distribution::uniform);
  const auto perturbed = formula::Argument<0>{} - formula::Argument<1>{} -
                         call<formula::Log>(-call<formula::Log>(formula::Argument<2>{}));
  const V noisy{Kernel<double, Cpu, double, double, double>::run(
      name, logits.extents, {{{&logits}, {&top}, {&noise}}}, 0, perturbed)[0]};
  return run(ArgBest<formula::Greater, double, Cpu>{name, last}, noisy);
}

}  // namespace detail

/// A `bool` for each element, true with that probability.
template <MutableGenerator G, OneOf<FloatTypes> T, class S>
auto random_bernoulli(G&& generator, const Tensor<T, S>& probabilities) {
  using namespace detail;
  const auto value = converted<double>(Access::value(probabilities));
  return Access::tensor<Normal<S>>(coin_flips(generator, value, value.extents));
}

template <OneOf<FloatTypes> T, class S>
auto random_bernoulli(const Tensor<T, S>& probabilities) {
  return random_bernoulli(detail::split_default_generator(), probabilities);
}

/// The same with one probability for all. `sizes...` are the run-time dimensions of `S`.
template <ShapeType S, MutableGenerator G, IndexType... Sizes>
  requires OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
auto random_bernoulli(G&& generator, double probability, Sizes... sizes) {
  using namespace detail;
  return Access::tensor<Normal<S>>(
      coin_flips(generator, Value<double, Cpu>::filled("random_bernoulli", {}, probability),
                 extents_for<S>(sizes...)));
}

template <ShapeType S, IndexType... Sizes>
  requires OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
auto random_bernoulli(double probability, Sizes... sizes) {
  return random_bernoulli<S>(detail::split_default_generator(), probability, sizes...);
}

/// A `std::int64_t` class for each row, with the probabilities `softmax(logits)`: [..., classes]
/// gives [...]. A row whose largest logit is not finite is a `ValueError`.
template <MutableGenerator G, OneOf<FloatTypes> T, class S>
  requires RankAtLeast<S, 1>
auto random_categorical(G&& generator, const Tensor<T, S>& logits) {
  using namespace detail;
  return Access::tensor<Without<S, -1>>(
      drawn_classes(generator, converted<double>(Access::value(logits))));
}

template <OneOf<FloatTypes> T, class S>
  requires RankAtLeast<S, 1>
auto random_categorical(const Tensor<T, S>& logits) {
  return random_categorical(detail::split_default_generator(), logits);
}

}  // namespace tfdsl
