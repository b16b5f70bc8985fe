// policy_train.cpp in LibTorch.

#include <torch/torch.h>

#include <chrono>
#include <cstdio>

int main() {
  namespace nn = torch::nn;
  nn::Sequential policy(nn::Linear(16, 64), nn::Tanh(), nn::Linear(64, 64), nn::Tanh(),
                        nn::Linear(64, 4));
  torch::optim::Adam adam(policy->parameters());
  const auto x = torch::randn({32, 16});
  const auto y = torch::randn({32, 4});

  constexpr int steps = 1000;
  float last = 0;
  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < steps; ++step) {
    adam.zero_grad();
    const auto loss = torch::mse_loss(policy->forward(x), y);
    loss.backward();
    adam.step();
    last = loss.item<float>();
  }
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  std::printf("%g us a step, loss %g\n", time.count() / steps, last);
}
