#pragma once

// A workload of many ops on one or two numbers.

#include <tfdsl/tfdsl.hpp>
#include <vector>

namespace bench {

using namespace tfdsl;

using Pair = Tensor<double, Shape<2>>;

/// Those of Lotka and Volterra's equations, and the first numbers of prey and predators.
struct Populations {
  Tensor<double, Shape<>> alpha, beta, gamma, delta;
  Pair start;
  TFDSL_FIELDS(Populations, alpha, beta, gamma, delta, start);
};

/// How far the populations stray from 2, over some steps of Runge and Kutta's method.
inline auto straying(const Populations& p, Index steps) {
  const auto slope = [&](const Pair& state) -> Pair {
    const auto [x, y] = unstack(state);
    return stack(p.alpha * x - p.beta * x * y, p.delta * x * y - p.gamma * y);
  };
  constexpr double h = 0.02;
  std::vector<Pair> path;
  for (Pair s = p.start; std::ssize(path) < steps; path.push_back(s)) {
    const auto k1 = slope(s);
    const auto k2 = slope(s + h / 2 * k1);
    const auto k3 = slope(s + h / 2 * k2);
    const auto k4 = slope(s + h * k3);
    s += h / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
  }
  return sum(square(stack(path) - 2));
}

inline Populations populations() {
  return {scalar(1.3), scalar(0.9), scalar(2.7), scalar(0.9),
          constant<double, Shape<2>>({1.1, 0.9})};
}

}  // namespace bench
