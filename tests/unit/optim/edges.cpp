#include "support/every_rule.hpp"

TEST_CASE("no rule divides 0 by 0") {
  for_each_rule([]<template <class> class Minimizer>() { check_edges<Minimizer>(); });
}

TEST_CASE("no kernel divides 0 by 0") {
  Floats<> weight = scalar(1.0F);
  Floats<> first;
  Floats<> second;
  const Floats<> none;
  apply_adagrad(weight, first, 0.1, none);
  apply_proximal_adagrad(weight, first, 0.1, 0, 0, none);
  apply_adam(weight, first, second, 0.9, 0.999, 0.1, 0.9, 0.999, 0, none);
  CHECK(weight.item() == 1);
  apply_adagrad_da(weight, first, second, none, 0.1, 0, 0, 1);
  CHECK(weight.item() == 0);
}

TEST_CASE("the wrappers take zeros and empty tensors") {
  auto model = std::pair(Floats<2>(), Floats<0>());
  const auto nothing = model;
  CHECK((optim::global_norm(nothing) == 0 && optim::all_finite(nothing)));
  optim::MovingAverage average(model, 0.5);
  optim::Accumulate once(optim::Lamb<float>(), 1);
  once(model, optim::clip_by_global_norm(optim::with_weight_decay(nothing, model, 0.1), 1));
  average.update(model);
  check_close(average.model().first, {0, 0}, 0);
  CHECK(optim::lbfgs([](const Floats<0>& x) { return sum(x); }, model.second).converged());
}
