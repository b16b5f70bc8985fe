#pragma once

// A made-up sensor on a motor, which is idle, running or rattling.

#include <cstdint>
#include <tfdsl/array.hpp>

inline constexpr tfdsl::Index window_length = 24;

template <auto Count>
struct Readings {
  tfdsl::Tensor<float, tfdsl::Shape<Count, window_length>> windows;
  tfdsl::Tensor<std::int32_t, tfdsl::Shape<Count>> states;
};

/// Each state shakes at a pitch of its own. A worn motor's are all higher.
template <tfdsl::Index Count>
Readings<Count> read_sensor(tfdsl::Generator& generator, float wear = 0) {
  using namespace tfdsl;
  const auto states = random_integers<std::int32_t, Shape<Count>>(generator, 3);
  const auto pitch = 0.3F + wear + 0.4F * reshape<Shape<Count, 1>>(cast<float>(states));
  const auto phase = 6.28F * random_uniform<float, Shape<Count, 1>>(generator);
  const auto time = expand_dims<0>(linspace<float, window_length>(0, window_length - 1));
  const auto noise = 0.2F * random_uniform<float, Shape<Count, window_length>>(generator);
  return {sin(pitch * time + phase) + noise, states};
}
