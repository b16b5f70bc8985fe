// A network learns the motion of a damped spring from its equation alone (Raissi, Perdikaris and
// Karniadakis, 2019):  u'' + 2 d u' + w^2 u = 0,  u(0) = 1,  u'(0) = 0.

#include <cmath>
#include <cstdio>
#include <exception>
#include <tfdsl/tfdsl.hpp>

#include "arguments.hpp"

using namespace tfdsl;

namespace {

constexpr double damping = 1;
constexpr double frequency = 10;

constexpr struct Points : NamedDim {
} points;

using Column = Tensor<double, Shape<points, 1>>;
using Network = nn::Sequential<nn::Dense<double, 1, 24>, nn::Tanh, nn::Dense<double, 24, 24>,
                               nn::Tanh, nn::Dense<double, 24, 1>>;

/// Each row of `f(t)` depends on its own row of `t`, so the gradient of their sum is all their
/// slopes.
auto derivative(auto f) {
  return [=](const Column& t) -> Column {
    return grad([&](const Column& at) { return sum(f(at)); }, t);
  };
}

/// Whatever the network gives, this starts at 1 and at rest.
auto motion(const Network& network) {
  return [&](const Column& t) -> Column {
    return 1 + square(tanh(frequency * t)) * network(2 * t - 1);
  };
}

Column exact(const Column& t) {
  const double w = std::sqrt(frequency * frequency - damping * damping);
  return exp(-damping * t) * (cos(w * t) + damping / w * sin(w * t));
}

/// From 0 to 1.
Column times(int count) {
  return with_dim<0, points>(expand_dims<1>(range<double>(0, count))) / (count - 1);
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(argc, argv, {"--iterations N"});
  if (arguments.has("--help")) {
    fmt::print(
        "usage: pinn [--iterations N]\nSolves a differential equation by up to N steps of L-BFGS "
        "(default: 1000).\n");
    return 0;
  }
  const Column t = times(64);
  const auto residual = [&](const Network& network) {
    const auto u = motion(network);
    return mean(square((derivative(derivative(u))(t) + 2 * damping * derivative(u)(t)) /
                           (frequency * frequency) +
                       u(t)));
  };

  set_seed(42);
  Network network;
  const auto result = optim::lbfgs(
      residual, network, {.max_iterations = arguments.count("--iterations", 1000), .history = 50});
  fmt::print("mean squared residual {:.1e} after {} iterations\n", result.loss, result.iterations);

  const auto u = motion(network);
  fmt::print("       t  network    exact\n");
  for (const auto& row : unstack(concat<1>(times(11), u(times(11)), exact(times(11))))) {
    fmt::print("{:7.4f}\n", row);
  }
  fmt::print("largest error at 1000 points: {:.2e}\n",
             reduce_max(abs(u(times(1000)) - exact(times(1000)))));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
