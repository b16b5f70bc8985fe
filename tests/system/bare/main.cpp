// Built with no exceptions, no RTTI and no threads. test_bare.py runs it.

#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <string_view>

#include "system/bare/filter.hpp"
#include "unit/io/files/filter_weights.h"

using namespace tfdsl;

namespace {

std::byte memory[1 << 16];

void stream(Arena& arena, const Filter& filter) {
  auto state = filter.gru.initial_state<1>();
  for (const float sample : {1.0F, -0.5F, 0.25F}) {
    state =
        arena.run([&] { return filter.gru.step(constant<float, Shape<1, 1>>({sample}), state); });
    fmt::print("{}\n", state.hidden.item());
  }
}

void train(Arena& arena, Filter filter) {
  optim::Adam<float> adam{{.learning_rate = 0.05F}};
  const auto x = ones<float, Shape<1, 1, 1>>();
  const auto loss = [&](const Filter& m) {
    return mean_squared_error(m.gru(x).outputs, x * -0.5F);
  };
  for (int step = 0; step < 300; ++step) arena.run([&] { minimize_with(adam, loss, filter); });
  fmt::print("{}\n", filter.gru(x).outputs.item());
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view task = argc > 1 ? argv[1] : "";
  if (argc > 2) {
    // [error-handler]
    set_error_handler([](const Error& error) {
      fmt::print("stopping: {}\n", error.what());
      std::exit(3);
    });
    // [/error-handler]
  }

  Arena arena{std::span(memory).first(task == "cramped" ? 100 : sizeof memory)};
  // [load-embedded]
  Filter filter;
  load_embedded(filter_weights, filter);
  // [/load-embedded]

  if (task == "stream" || task == "cramped") stream(arena, filter);
  if (task == "train") train(arena, filter);
  if (task == "describe") fmt::print("{}\n", build_info());
  if (task == "index") fmt::print("{}\n", filter.gru.bias_hh.at(3));
  if (task == "exhaust") fmt::print("{}\n", zeros<float, Shape<dynamic>>(Index{1} << 42).at(0));
  return 0;
}
