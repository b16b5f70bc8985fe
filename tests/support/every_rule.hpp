#pragma once

#include "support/test.hpp"

/// `f.template operator()<Minimizer>()` for each of the library's update rules. `FtrlV2` and
/// `FobosElasticNet` are other names for two of them.
inline void for_each_rule(const auto& f) {
  using namespace optim;
  [&]<template <class> class... Minimizers>() {
    (f.template operator()<Minimizers>(), ...);
  }.template operator()<GradientDescent, Momentum, Adadelta, Adagrad, AdagradDA,
                        ProximalGradientDescent, ProximalAdagrad, Ftrl, Adam, AdamW, AmsGrad,
                        AdaMax, RMSProp, CenteredRMSProp, AddSign, PowerSign, Lion, Lamb, Muon>();
}

/// Steps with every divisor's term at 0: on gradients of 0 from weights of 0 and 1, on a gradient
/// whose square vanishes, and on no elements. It gives the weights after each.
template <class Minimizer>
std::vector<std::vector<double>> steps_at_edges() {
  typename Minimizer::Config config;
  if constexpr (requires { config.epsilon; }) config.epsilon = 0;
  if constexpr (requires { config.weight_decay; }) config.weight_decay = 0;
  if constexpr (requires { config.learning_rate_power; }) config.initial_accumulator = 0;
  if constexpr (requires { config.epsilon + config.initial_accumulator; }) {
    config.initial_accumulator = 0;
  }
  std::vector<std::vector<double>> all;
  for (const auto& [rows, start, slope] :
       {std::tuple(2, 0.0F, 0.0F), {2, 1.0F, 0.0F}, {2, 0.0F, 1e-25F}, {0, 0.0F, 0.0F}}) {
    auto weights = zeros<float, Shape<dynamic, 1>>(rows) + start;
    Minimizer minimizer(config);
    for (int i = 0; i < 3; ++i) minimizer(weights, zeros_like(weights) + slope);
    all.push_back(doubles(weights));
  }
  return all;
}

/// Those steps leave the weights where they were. `Ftrl` and `AdagradDA` start from 0.
template <template <class> class Minimizer>
void check_edges() {
  const std::string name = Minimizer<float>().state().rule;
  INFO(name);
  const auto all = steps_at_edges<Minimizer<float>>();
  const double kept = name == "Ftrl" || name == "AdagradDA" ? 0 : 1;
  const auto is_near = [](const std::vector<double>& weights, double expected, double tolerance) {
    return std::ranges::all_of(weights, [=](double weight) {
      return detail::holds_finite(weight) && std::abs(weight - expected) <= tolerance;
    });
  };
  CHECK(is_near(all[0], 0, 0));
  CHECK(is_near(all[1], kept, 1e-6));
  // A rule that ignores the gradient's size takes three steps of at most its rate.
  CHECK(is_near(all[2], 0, 3.01 * Minimizer<float>().config.learning_rate));
  CHECK(all[3].empty());
}
