// A GRU learns an audio effect on one thread, while another plays through it sample by sample.

#include <cmath>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <stop_token>
#include <string_view>
#include <tfdsl/io/embedded.hpp>
#include <tfdsl/tfdsl.hpp>
#include <thread>
#include <vector>

#include "device.hpp"

using namespace tfdsl;

namespace {

constexpr std::string_view usage = R"(usage: stream_gru [OPTION...]
Trains a GRU to imitate a distortion and a low-pass filter. Meanwhile a second thread streams a tone
through the newest weights, on the CPU, with no allocation, lock or system call.

  --steps N          (default: 500)
  --export FILE      write the trained weights as a C++ header
)";

/// What is to be learnt.
struct Effect {
  float level = 0;
  float operator()(float sample) { return level += 0.3F * (std::tanh(3 * sample) - level); }
};

template <class Device>
struct Imitation {
  nn::Gru<float, 1, 16, Device> gru;
  nn::Dense<float, 16, 1, Device> output;
  TFDSL_FIELDS(Imitation, gru, output);
};

/// What an audio callback would hold.
// [player]
class Player {
 public:
  float process(const Imitation<Cpu>& model, float sample) {
    return arena_.run([&] {
      state_ = model.gru.step(constant<float, Shape<1, 1>>({sample}), state_);
      return model.output(state_.hidden).item();
    });
  }

 private:
  std::vector<std::byte> memory_ = std::vector<std::byte>(1 << 16);
  Arena arena_{memory_};
  nn::GruState<Tensor<float, Shape<1, 16>>> state_;
};
// [/player]

/// The root of the mean squared error, over a tenth of a second of a tone at 48 kHz.
float play(Player& player, const Imitation<Cpu>& model) {
  constexpr int samples = 4800;
  Effect effect;
  float squares = 0;
  for (int i = 0; i < samples; ++i) {
    const float sample = 0.8F * std::sin(0.2F * static_cast<float>(i));
    const float error = player.process(model, sample) - effect(sample);
    squares += error * error;
  }
  return std::sqrt(squares / samples);
}

/// Sixteen runs of noise, and what the effect makes of them.
template <class Device>
auto make_loss() {
  const auto x = 2 * random_uniform<float, Shape<16, 32, 1>>() - 1 +
                 random_uniform<float, Shape<16, 1, 1>>() - 0.5F;
  auto y = x;
  y.mutate([](auto values) {
    for (std::size_t run = 0; run < values.size(); run += 32) {
      Effect effect;
      for (float& value : values.subspan(run, 32)) value = effect(value);
    }
  });
  return [input = to<Device>(x), wanted = to<Device>(y)](const Imitation<Device>& m) {
    return mean_squared_error(m.output(m.gru(input).outputs), wanted);
  };
}

template <class Device>
void run(const Arguments& arguments) {
  const int steps = arguments.count("--steps", 500);
  Imitation<Device> model;
  optim::Adam<float> adam{{.learning_rate = 0.02F}};
  adam.schedule = optim::schedules::cosine(steps);
  Player player;

  // [published]
  Published published(to<Cpu>(model));
  std::jthread audio([&](const std::stop_token& token) {
    while (!token.stop_requested()) play(player, published.latest());
  });
  for (int step = 1; step <= steps; ++step) {
    const auto loss = minimize_with(adam, make_loss<Device>(), model);
    published.publish(to<Cpu>(model));
    if (step % 100 == 0) fmt::print("step {:4}: loss {:.5f}\n", step, loss);
  }
  // [/published]
  audio = {};

  if (const auto path = arguments.text("--export")) io::save_embedded(*path, model, "gru_weights");
  Player fresh;
  fmt::print("error of the stream: {:.4f}\n", play(fresh, published.latest()));
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(argc, argv, {"--steps N", "--export FILE", "--device NAME"});
  if (arguments.has("--help")) {
    fmt::print("{}{}", usage, device::usage);
    return 0;
  }
  device::dispatch(arguments, [&]<class Device>(Device) { run<Device>(arguments); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
