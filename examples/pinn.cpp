// A network learns the motion of a damped spring from its equation alone (Raissi, Perdikaris and
// Karniadakis, 2019):  u'' + 2 d u' + w^2 u = 0,  u(0) = 1,  u'(0) = 0.

#include <cmath>
#include <cstdio>
#include <exception>
#include <string_view>
#include <tfdsl/tfdsl.hpp>

#include "device.hpp"

using namespace tfdsl;

namespace {

constexpr std::string_view usage = R"(usage: pinn [OPTION...]
Solves a differential equation by L-BFGS.

  --iterations N     the most to take (default: 1000)
)";

constexpr double damping = 1;
constexpr double frequency = 10;

constexpr struct Points : NamedDim {
} points;

template <class Device>
using Column = Tensor<double, Shape<points, 1>, Device>;
template <class Device>
using Network =
    nn::Sequential<nn::Dense<double, 1, 24, Device>, nn::Tanh, nn::Dense<double, 24, 24, Device>,
                   nn::Tanh, nn::Dense<double, 24, 1, Device>>;

/// Each row of `f(t)` depends on its own row of `t`, so the gradient of their sum is all their
/// slopes.
auto derivative(auto f) {
  return [=]<class Device>(const Column<Device>& t) -> Column<Device> {
    return grad([&](const Column<Device>& at) { return sum(f(at)); }, t);
  };
}

/// Whatever the network gives, this starts at 1 and at rest.
template <class Device>
auto motion(const Network<Device>& network) {
  return [&](const Column<Device>& t) -> Column<Device> {
    return 1 + square(tanh(frequency * t)) * network(2 * t - 1);
  };
}

template <class Device>
Column<Device> exact(const Column<Device>& t) {
  const double w = std::sqrt(frequency * frequency - damping * damping);
  return exp(-damping * t) * (cos(w * t) + damping / w * sin(w * t));
}

/// From 0 to 1.
template <class Device>
Column<Device> times(int count) {
  return with_dim<0, points>(expand_dims<1>(range<double, Device>(0, count))) / (count - 1);
}

template <class Device>
void solve(int iterations) {
  const auto t = times<Device>(64);
  const auto residual = [&](const Network<Device>& network) {
    const auto u = motion(network);
    return mean(square((derivative(derivative(u))(t) + 2 * damping * derivative(u)(t)) /
                           (frequency * frequency) +
                       u(t)));
  };

  set_seed(42);
  Network<Device> network;
  const auto result =
      optim::lbfgs(residual, network, {.max_iterations = iterations, .history = 50});
  fmt::print("mean squared residual {:.1e} after {} iterations\n", result.loss, result.iterations);

  const auto u = motion(network);
  const auto few = times<Device>(11);
  const auto many = times<Device>(1000);
  fmt::print("       t  network    exact\n");
  for (const auto& row : unstack(concat<1>(few, u(few), exact(few)))) {
    fmt::print("{:7.4f}\n", row);
  }
  fmt::print("largest error at 1000 points: {:.2e}\n", reduce_max(abs(u(many) - exact(many))));
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(argc, argv, {"--iterations N", "--device NAME"});
  if (arguments.has("--help")) {
    fmt::print("{}{}", usage, device::usage);
    return 0;
  }
  device::dispatch(arguments, [&]<class Device>(Device) {
    solve<Device>(arguments.count("--iterations", 1000));
  });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
