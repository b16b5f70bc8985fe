// The workloads that are no network. Their peer is JAX.

#include <tfdsl/signal.hpp>
#include <vector>

#include "timing.hpp"

using namespace tfdsl;

namespace {

/// The magnitudes of the spectra of ten seconds at 44.1 kHz.
bench::Task stft_10s(bench::Scale scale) {
  return {[wave = random_normal<float, Shape<dynamic>>(scale.batch(441'000)),
           window = hann_window<float, dynamic>(scale(2048)),
           hop = scale(512)] { bench::check_finite(abs(stft(wave, window, hop)).at(0, 0)); }};
}

using Pair = Tensor<double, Shape<2>>;

/// Those of Lotka and Volterra's equations, and the first numbers of prey and predators.
struct Populations {
  Tensor<double, Shape<>> alpha, beta, gamma, delta;
  Pair start;
  TFDSL_FIELDS(Populations, alpha, beta, gamma, delta, start);
};

/// How far the populations stray from 2, over some steps of Runge and Kutta's method.
auto straying(const Populations& p, Index steps) {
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

bench::Task ode_grad_eager(bench::Scale scale) {
  const Populations at{scalar(1.3), scalar(0.9), scalar(2.7), scalar(0.9),
                       constant<double, Shape<2>>({1.1, 0.9})};
  const auto loss = [steps = scale(300)](const Populations& p) { return straying(p, steps); };
  return {[=] { bench::check_finite(static_cast<float>(grad(loss, at).alpha.item())); }};
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run(argc, argv, [] {
    return std::vector<bench::Workload>{{"stft_10s", stft_10s}, {"ode_grad_eager", ode_grad_eager}};
  });
}
