#pragma once

#include <functional>

#include "support/test.hpp"

template <class S>
using ScalarFunction = std::function<Doubles<>(const Tensor<double, S>&)>;

template <class S>
void check_against_differences(const ScalarFunction<S>& f, const Tensor<double, S>& x) {
  constexpr double step = 1e-5;
  std::vector<double> slopes;
  for (std::size_t i = 0; i < x.values().size(); ++i) {
    const auto at = [&](double offset) {
      auto moved = x;
      moved.mutate([&](auto values) { values[i] += offset; });
      return f(moved).item();
    };
    slopes.push_back((at(step) - at(-step)) / (2 * step));
  }
  check_close(grad(f, x), slopes, 1e-6);
}

/// Compares the first and second derivatives of a tensor function at `x` with central differences.
/// The sine mixes the outputs, so that a linear `f` too has a second derivative.
template <class S>
void check_gradients(auto f, const Tensor<double, S>& x) {
  const auto mix = [](const auto& y) {
    const auto flat = reshape<Shape<dynamic>>(y);
    return sum(sin(flat + counting<double, Shape<dynamic>>(flat.size())));
  };
  const ScalarFunction<S> first = [&](const Tensor<double, S>& t) { return mix(f(t)); };
  check_against_differences(first, x);
  check_against_differences<S>([&](const auto& t) { return mix(grad(first, t)); }, x);
}

/// Values in [0.5, 1.5), away from kinks and poles.
template <auto... Dims, class... Sizes>
auto sample(std::uint64_t seed, Sizes... sizes) {
  return random_uniform<double, Shape<Dims...>>(Generator(seed), sizes...) + 0.5;
}
