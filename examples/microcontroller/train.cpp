// Runs on the host. It writes a trained model as ONNX, as you might from PyTorch.

#include <cstdio>
#include <exception>
#include <tfdsl/io/save_onnx.hpp>

#include "vibration.hpp"

using namespace tfdsl;

namespace {

inline constexpr struct Batch : NamedDim {
} batch;

struct Monitor {
  nn::Dense<float, window_length, 16> hidden;
  nn::Dense<float, 16, 3> output;
  TFDSL_FIELDS(Monitor, hidden, output);

  auto operator()(const Tensor<float, Shape<batch, window_length>>& windows) const {
    return output(relu(hidden(windows)));
  }
};

}  // namespace

int main(int argc, char** argv) try {
  Monitor model;
  Generator generator(1);
  optim::Adam<float> adam{{.learning_rate = 0.01F}};
  for (int step = 0; step < 300; ++step) {
    const auto some = read_sensor<64>(generator);
    const auto loss = [&](const Monitor& m) {
      return cross_entropy(m(with_dim<0, batch>(some.windows)), with_dim<0, batch>(some.states));
    };
    minimize_with(adam, loss, model);
  }
  io::save_onnx(argc > 1 ? argv[1] : "monitor.onnx", model,
                zeros<float, Shape<batch, window_length>>(2));
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
