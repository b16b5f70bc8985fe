#pragma once

// Each random op takes a `Generator` first, which it advances, or else draws from the default one.
// `sizes...` are the named and dynamic dimensions of `S`. No result depends on the thread count.
// Each device draws the same numbers, but for the rounding of normal ones.

#include <concepts>
#include <cstdint>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>

#include "tfdsl/core/tape/operation.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/creation.hpp"
#include "tfdsl/storage/generator.hpp"

namespace tfdsl {

/// A `Generator` that can be advanced: a variable, or a temporary such as `generator.split()`.
template <class G>
concept MutableGenerator = std::same_as<std::remove_reference_t<G>, Generator>;

namespace detail {

template <class T, class Device>
struct RandomDraw {
  using Gradient = None;
  static constexpr bool is_random = true;
  const char* name;
  Generator generator;
  Extents extents;
  Distribution distribution;
  std::uint64_t bound;

  void explain(const Listener& tell) const { tell(op::Draw{distribution}); }

  [[nodiscard]] Value<T, Device> forward() const {
    auto result = Value<T, Device>::make(name, extents);
    if (active_recorder != nullptr) active_recorder->draw_from(generator);
    random_fill(result.on, RandomFill<T>{result.writable(), extents.count(), distribution,
                                         Draw::state(generator), bound});
    return result;
  }

  bool to_batch(Batch& batch) {
    extents = batch.of(extents);
    return true;
  }
};

/// Under `vmap` it takes a stream of its own, since the other samples read on.
template <class T, class Device>
Value<T, Device> draw(const char* op, Generator& generator, const Extents& extents,
                      Distribution distribution, std::uint64_t bound = 0) {
  using Op = RandomDraw<T, Device>;
  if (open_trace != nullptr) return run(Op{op, generator.split(), extents, distribution, bound});
  auto result = run(Op{op, generator, extents, distribution, bound});
  Draw::state(generator).position += blocks_for(extents.count());
  ++unseen_draws;
  return result;
}

template <class T>
std::uint64_t checked_bound(const char* op, IndexType auto bound) {
  if (bound < 1 || !std::in_range<T>(bound - 1)) {
    fail<ValueError>("{}: [0, {}) is empty or does not fit in {}", op, bound, data_type<T>);
  }
  return static_cast<std::uint64_t>(bound);
}

/// Fisher and Yates's shuffle.
inline Value<Index, Cpu> shuffled_positions(Generator& generator, Index count) {
  auto result = Value<Index, Cpu>::make("random_permutation", extents_of(count));
  Index* const order = result.writable();
  std::iota(order, order + count, Index{0});
  const RandomStream stream = Draw::blocks(generator, static_cast<std::uint64_t>(count));
  for (std::uint64_t i = 1; std::cmp_less(i, count); ++i) {
    std::swap(order[i], order[scale_bits(stream[i][0], i + 1)]);
  }
  return result;
}

}  // namespace detail

/// Uniform in [0, 1).
template <OneOf<FloatTypes> T, ShapeType S, DeviceType Device = Cpu, MutableGenerator G,
          IndexType... Sizes>
  requires OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
auto random_uniform(G&& generator, Sizes... sizes) {
  return detail::Access::tensor<detail::Normal<S>>(
      detail::draw<T, Device>("random_uniform", generator, detail::extents_for<S>(sizes...),
                              detail::Distribution::uniform));
}

template <OneOf<FloatTypes> T, ShapeType S, DeviceType Device = Cpu, IndexType... Sizes>
  requires OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
auto random_uniform(Sizes... sizes) {
  return random_uniform<T, S, Device>(detail::split_default_generator(), sizes...);
}

/// Normal, with mean 0 and variance 1.
template <OneOf<FloatTypes> T, ShapeType S, DeviceType Device = Cpu, MutableGenerator G,
          IndexType... Sizes>
  requires OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
auto random_normal(G&& generator, Sizes... sizes) {
  return detail::Access::tensor<detail::Normal<S>>(detail::draw<T, Device>(
      "random_normal", generator, detail::extents_for<S>(sizes...), detail::Distribution::normal));
}

template <OneOf<FloatTypes> T, ShapeType S, DeviceType Device = Cpu, IndexType... Sizes>
  requires OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
auto random_normal(Sizes... sizes) {
  return random_normal<T, S, Device>(detail::split_default_generator(), sizes...);
}

/// Normal values that are drawn again until they lie in [-2, 2]. Their deviation is 0.8796.
template <OneOf<FloatTypes> T, ShapeType S, DeviceType Device = Cpu, MutableGenerator G,
          IndexType... Sizes>
  requires OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
auto random_truncated_normal(G&& generator, Sizes... sizes) {
  return detail::Access::tensor<detail::Normal<S>>(detail::draw<T, Device>(
      "random_truncated_normal", generator, detail::extents_for<S>(sizes...),
      detail::Distribution::truncated_normal));
}

template <OneOf<FloatTypes> T, ShapeType S, DeviceType Device = Cpu, IndexType... Sizes>
  requires OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
auto random_truncated_normal(Sizes... sizes) {
  return random_truncated_normal<T, S, Device>(detail::split_default_generator(), sizes...);
}

/// Uniform integers in [0, bound).
template <OneOf<IntegerTypes> T, ShapeType S, DeviceType Device = Cpu, MutableGenerator G,
          IndexType... Sizes>
  requires OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
auto random_integers(G&& generator, IndexType auto bound, Sizes... sizes) {
  const std::uint64_t limit = detail::checked_bound<T>("random_integers", bound);
  return detail::Access::tensor<detail::Normal<S>>(detail::draw<detail::Canonical<T>, Device>(
      "random_integers", generator, detail::extents_for<S>(sizes...),
      detail::Distribution::integers, limit));
}

template <OneOf<IntegerTypes> T, ShapeType S, DeviceType Device = Cpu, IndexType... Sizes>
  requires OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
auto random_integers(IndexType auto bound, Sizes... sizes) {
  return random_integers<T, S, Device>(detail::split_default_generator(), bound, sizes...);
}

/// The integers from 0 to `count - 1` in a random order.
template <MutableGenerator G>
Tensor<Index, Shape<dynamic>> random_permutation(G&& generator, IndexType auto count) {
  return detail::Access::tensor<Shape<dynamic>>(
      detail::shuffled_positions(generator, static_cast<Index>(count)));
}

Tensor<Index, Shape<dynamic>> random_permutation(IndexType auto count) {
  return random_permutation(detail::split_default_generator(), count);
}

}  // namespace tfdsl
