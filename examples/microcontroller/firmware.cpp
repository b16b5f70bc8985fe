// Runs on a Cortex-M4, with no operating system and no heap. An imported model tells the state of a
// motor. As the motor wears the model fails, and is trained again where it stands.

#include <cstddef>

#include "board.hpp"
#include "monitor.hpp"
#include "monitor_weights.h"
#include "vibration.hpp"

using namespace tfdsl;

namespace {

constexpr Index batch_size = 8;
constexpr float wear = 0.2F;
std::byte memory[32 << 10];

void report(const char* what, Index number) {
  const fmt::format_int digits(number);
  for (const char* text : {what, ": ", digits.c_str(), "\n"}) board::write(text);
}

Index percent_right(const monitor::Model<>& model, Generator& generator, float motor_wear) {
  constexpr int rounds = 25;
  float total = 0;
  for (int round = 0; round < rounds; ++round) {
    const auto some = read_sensor<batch_size>(generator, motor_wear);
    total += accuracy(model(some.windows), some.states).item();
  }
  return static_cast<Index>(100 * total / rounds);
}

bool watch_motor() {
  // [firmware]
  monitor::Model<> model;
  load_embedded(monitor_weights, model);
  // [/firmware]
  Generator generator(2);
  const Index when_new = percent_right(model, generator, 0);
  report("percent right on a new motor", when_new);
  report("on a worn one", percent_right(model, generator, wear));

  optim::GradientDescent<float> descent{{.learning_rate = 0.1F}};
  for (int step = 0; step < 200; ++step) {
    const auto some = read_sensor<batch_size>(generator, wear);
    minimize_with(
        descent, [&](const auto& m) { return cross_entropy(m(some.windows), some.states); }, model);
  }
  const Index when_trained = percent_right(model, generator, wear);
  report("after 200 training steps", when_trained);
  return when_new >= 95 && when_trained >= 95;
}

}  // namespace

bool board::run() {
  Arena arena(memory);
  const bool has_learnt = arena.run(watch_motor);
  report("bytes of the arena used", static_cast<Index>(arena.peak_size()));
  report("bytes of stack used", static_cast<Index>(deepest_stack()));
  return has_learnt;
}
