// The `policy_train` workload as a whole program. policy_train_libtorch.cpp is its twin.

#include <chrono>
#include <tfdsl/tfdsl.hpp>

using namespace tfdsl;

namespace {

constexpr struct Batch : NamedDim {
} batch;

struct Policy {
  nn::Dense<float, 16, 64> first;
  nn::Dense<float, 64, 64> second;
  nn::Dense<float, 64, 4> head;
  TFDSL_FIELDS(Policy, first, second, head);

  auto operator()(const Tensor<float, Shape<batch, 16>>& x) const {
    return head(tanh(second(tanh(first(x)))));
  }
};

}  // namespace

int main() {
  Policy policy;
  optim::Adam<float> adam;
  const auto x = random_normal<float, Shape<batch, 16>>(32);
  const auto y = random_normal<float, Shape<batch, 4>>(32);
  const auto loss = [&](const Policy& m) { return mean_squared_error(m(x), y); };

  constexpr int steps = 1000;
  float last = 0;
  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < steps; ++step) last = minimize_with(adam, loss, policy).item();
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  fmt::print("{} us a step, loss {}\n", time.count() / steps, last);
}
