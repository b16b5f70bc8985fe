#pragma once

// Draws of the dtype, shape and device of a tensor. As in random.hpp, a `Generator` may come first.

#include <cstdint>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/random.hpp"

namespace tfdsl {
namespace detail {

template <class T, class S, class Device>
auto drawn_like(const char* op, Generator& generator, const Tensor<T, S, Device>& x,
                Distribution distribution, std::uint64_t bound = 0) {
  return Access::tensor<Normal<S>>(
      draw<Canonical<T>, Device>(op, generator, Access::value(x).extents, distribution, bound));
}

}  // namespace detail

/// Uniform values in [0, 1), with the dtype, shape and device of `x`.
template <MutableGenerator G, OneOf<FloatTypes> T, class S, class Device>
auto random_uniform_like(G&& generator, const Tensor<T, S, Device>& x) {
  return detail::drawn_like("random_uniform_like", generator, x, detail::Distribution::uniform);
}

template <OneOf<FloatTypes> T, class S, class Device>
auto random_uniform_like(const Tensor<T, S, Device>& x) {
  return tfdsl::random_uniform_like(detail::split_default_generator(), x);
}

/// Normal values of mean 0 and variance 1, with the dtype, shape and device of `x`.
template <MutableGenerator G, OneOf<FloatTypes> T, class S, class Device>
auto random_normal_like(G&& generator, const Tensor<T, S, Device>& x) {
  return detail::drawn_like("random_normal_like", generator, x, detail::Distribution::normal);
}

template <OneOf<FloatTypes> T, class S, class Device>
auto random_normal_like(const Tensor<T, S, Device>& x) {
  return tfdsl::random_normal_like(detail::split_default_generator(), x);
}

/// Standard normal values that are redrawn until they lie in [-2, 2], with the dtype, shape and
/// device of `x`.
template <MutableGenerator G, OneOf<FloatTypes> T, class S, class Device>
auto random_truncated_normal_like(G&& generator, const Tensor<T, S, Device>& x) {
  return detail::drawn_like("random_truncated_normal_like", generator, x,
                            detail::Distribution::truncated_normal);
}

template <OneOf<FloatTypes> T, class S, class Device>
auto random_truncated_normal_like(const Tensor<T, S, Device>& x) {
  return tfdsl::random_truncated_normal_like(detail::split_default_generator(), x);
}

/// Uniform integers in [0, bound), with the dtype, shape and device of `x`.
template <MutableGenerator G, OneOf<IntegerTypes> T, class S, class Device>
auto random_integers_like(G&& generator, const Tensor<T, S, Device>& x, IndexType auto bound) {
  constexpr const char* name = "random_integers_like";
  return detail::drawn_like(name, generator, x, detail::Distribution::integers,
                            detail::checked_bound<T>(name, bound));
}

template <OneOf<IntegerTypes> T, class S, class Device>
auto random_integers_like(const Tensor<T, S, Device>& x, IndexType auto bound) {
  return tfdsl::random_integers_like(detail::split_default_generator(), x, bound);
}

}  // namespace tfdsl
