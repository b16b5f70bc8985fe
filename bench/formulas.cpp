// A user's own formulas and optimizer rule, for which tfdsl::kernels has no loop, on tensors that
// fit the caches and on some that do not.

#include <tfdsl/tfdsl.hpp>
#include <vector>

#include "timing.hpp"

using namespace tfdsl;
using bench::Scale;
using bench::Task;

namespace {

/// Yogi (Zaheer and others, 2018), without its corrections of bias.
struct Yogi {
  static constexpr const char* name = "Yogi";
  static constexpr int slots = 2;
  float learning_rate = 1e-3F;

  auto operator()(auto weight, auto grad, auto m, auto v) const {
    const auto next_m = 0.9F * m + 0.1F * grad;
    const auto next_v = v - 1e-3F * sign(v - square(grad)) * square(grad);
    return outputs(weight - learning_rate * next_m / (sqrt(next_v) + 1e-3F), next_m, next_v);
  }
};

auto draw(Index size) { return random_normal<float, Shape<dynamic>>(size); }

template <Index Size, auto Formula>
Task fused(Scale /*scale*/) {
  return {[a = draw(Size), b = draw(Size)] { bench::check_finite(fuse(Formula, a, b).at(0)); }};
}

template <Index Size>
Task stepped(Scale /*scale*/) {
  return {[weight = draw(Size), grad = draw(Size),
           yogi = optim::RuleMinimizer<float, Yogi>()]() mutable {
    yogi(weight, grad);
    bench::check_finite(weight.at(0));
  }};
}

constexpr auto arithmetic = [](auto a, auto b) { return (a * b + 2 * a - b) * (a - 0.5F); };
constexpr auto gate = [](auto a, auto b) { return a * tanh(softplus(a)) * sigmoid(b); };

}  // namespace

int main(int argc, char** argv) {
  return bench::run(argc, argv, [] {
    return std::vector<bench::Workload>{{"arithmetic_64", fused<64, arithmetic>},
                                        {"arithmetic_16k", fused<1 << 14, arithmetic>},
                                        {"arithmetic_16m", fused<1 << 24, arithmetic>},
                                        {"gate_16k", fused<1 << 14, gate>},
                                        {"rule_16k", stepped<1 << 14>},
                                        {"rule_16m", stepped<1 << 24>}};
  });
}
