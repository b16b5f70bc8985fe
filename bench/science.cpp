// The workloads of signals and of transforms. Their peer is JAX.

#include <tfdsl/graph.hpp>
#include <tfdsl/signal.hpp>
#include <tuple>
#include <vector>

#include "populations.hpp"
#include "workloads.hpp"

using namespace tfdsl;
using bench::Populations;
using bench::populations;
using bench::Running;

namespace {

/// The magnitudes of the spectra of ten seconds at 44.1 kHz.
bench::Task stft_10s(bench::Scale scale) {
  return {[wave = random_normal<float, Shape<dynamic>>(scale.batch(441'000)),
           window = hann_window<float, dynamic>(scale(2048)),
           hop = scale(512)] { bench::check_finite(abs(stft(wave, window, hop)).at(0, 0)); }};
}

template <Running How>
bench::Task ode_grad(bench::Scale scale) {
  const auto slopes = bench::as<How>([](const Populations& at, Index steps) {
    return grad([&](const Populations& p) { return straying(p, steps); }, at);
  });
  return {[slopes, at = populations(), steps = scale(300)] {
    bench::check_first(slopes(at, steps).alpha);
  }};
}

template <Running How>
bench::Task ode_hessian(bench::Scale scale) {
  const auto curvature = bench::as<How>([](const Populations& at, Index steps) {
    return hessian([&](const Populations& p) { return straying(p, steps); }, at);
  });
  return {[curvature, at = populations(), steps = scale(300)] {
    bench::check_first(curvature(at, steps));
  }};
}

/// The gradient of each field of the policy, for each of 64 samples.
template <Running How>
bench::Task per_sample_grad(bench::Scale scale) {
  using Policy = bench::Policy<Cpu>;
  const auto gradients =
      bench::as<How>([](const Policy& policy, const auto& states, const auto& targets) {
        return vmap([&](const auto& x, const auto& y) {
          const auto loss = [&](const Policy& p) { return mean(square(p(x) - y)); };
          const auto [first, second, head] = grad(loss, policy);
          return std::tuple(first.weight, first.bias, second.weight, second.bias, head.weight,
                            head.bias);
        })(states, targets);
      });
  const Index rows = scale.batch(64);
  return {[gradients, policy = Policy(scale),
           x = random_normal<float, bench::Rows>(rows, scale(16)),
           y = random_normal<float, bench::Rows>(rows, 4)] {
    bench::check_first(std::get<0>(gradients(policy, x, y)));
  }};
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run(argc, argv, [] {
    using enum Running;
    return std::vector<bench::Workload>{{"stft_10s", stft_10s},
                                        {"ode_grad", ode_grad<compiled>},
                                        {"ode_grad_eager", ode_grad<eager>},
                                        {"ode_hessian", ode_hessian<compiled>},
                                        {"ode_hessian_eager", ode_hessian<eager>},
                                        {"per_sample_grad", per_sample_grad<compiled>},
                                        {"per_sample_grad_eager", per_sample_grad<eager>}};
  });
}
