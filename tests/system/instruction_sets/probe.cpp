// Prints the instruction set, and the bits of the weights that some training gives on it.

#include <bit>
#include <cstdint>
#include <tfdsl/tfdsl.hpp>

using namespace tfdsl;

int main() try {
  nn::Dense<float, 300, 200> layer;
  optim::Adam<float> adam;
  const auto x = random_normal<float, Shape<500, 300>>();
  const auto loss = [&](const auto& m) {
    return mean(fuse([](auto y) { return y * tanh(softplus(y)); }, m(x)));
  };
  for (int step = 0; step < 3; ++step) minimize_with(adam, loss, layer);
  std::uint64_t bits = 0;
  for (const float weight : layer.weight.values())
    bits = 31 * bits + std::bit_cast<std::uint32_t>(weight);
  fmt::print("{}\n{}\n{}\n", build_info().simd, bits, loss(layer).item());
  return 0;
} catch (const ValueError& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
