// float16 and bfloat16 weights.

#include "support/every_rule.hpp"

namespace copying {
namespace {

template <class T>
using Table = Tensor<T, Shape<2, 2>>;

/// Steps that are each far below the gap between two weights, on all rows and on the first in turn.
template <class T, class Minimizer>
Table<T> after_small_steps(Minimizer minimizer) {
  minimizer.config.learning_rate = 1e-4F;
  Table<T> table = ones<T, Shape<2, 2>>();
  const Table<T> rows = grad([](const Table<T>& t) { return sum(gather(t, scalar(0))); }, table);
  for (int i = 0; i < 150; ++i) {
    minimizer(table, ones_like(table));
    minimizer(table, rows);
  }
  return table;
}

/// The most slots that a rule may have.
struct Laden {
  static constexpr auto name = "Laden";
  static constexpr int slots = 7;
  float learning_rate = 0;

  auto operator()(auto weight, auto grad, auto... kept) const {
    return outputs(weight - learning_rate * grad, kept...);
  }
};

TEST_CASE("a bfloat16 weight of 1 is 0.8 after 200 steps of Adam") {
  auto weight = scalar(bfloat16(1));
  optim::Adam<bfloat16> adam;
  for (int i = 0; i < 200; ++i) adam(weight, scalar(bfloat16(1)));
  CHECK(weight.item() == bfloat16(0.8));
}

TEST_CASE("under every rule a bfloat16 weight is the float one, rounded") {
  for_each_rule([]<template <class> class Minimizer>() {
    INFO(Minimizer<float>().state().rule);
    CHECK(doubles(after_small_steps<bfloat16>(Minimizer<bfloat16>())) ==
          doubles(cast<bfloat16>(after_small_steps<float>(Minimizer<float>()))));
  });
}

TEST_CASE("float16 weights take small steps too, under a user's rule as well") {
  const std::vector<double> expected{0.97, 0.97, 0.985, 0.985};
  check_close(after_small_steps<float16>(optim::GradientDescent<float16>()), expected, 0x1p-12);
  check_close(after_small_steps<float16>(optim::RuleMinimizer<float16, Laden>()), expected,
              0x1p-12);
}

TEMPLATE_TEST_CASE("a weight that is assigned wins over its copy", "", optim::Momentum<bfloat16>,
                   optim::Lamb<bfloat16>) {
  auto weights = vector_of<bfloat16>({1000, 1, 1});
  TestType minimizer{{.learning_rate = 1e-3F}};
  minimizer(weights, ones_like(weights));
  // The second is the very next number below 1.
  weights = vector_of<bfloat16>({0, 1 - 0x1p-8F, 1});
  minimizer.config.learning_rate = 0;
  minimizer(weights, ones_like(weights));
  check_close(weights, {0, 1 - 0x1p-8, 1}, 0);
  CHECK(minimizer.state().slots.back().template as<Floats<3>>().at(0) == 0);
}

TEST_CASE("a state resumes exactly with its copies, and also goes on without") {
  const auto train = [](auto& adam, auto& weight, int count) {
    for (int i = 0; i < count; ++i) adam(weight, ones_like(weight));
  };
  auto weight = scalar(bfloat16(1));
  auto [first, second, third] = std::array<optim::Adam<bfloat16>, 3>{};
  train(first, weight, 1);
  optim::MinimizerState saved = first.state();
  second.restore(saved);
  train(second, weight, 1);
  check_close(second.state().slots.at(2).as<Floats<>>(), {0.998});

  weight = scalar(bfloat16(1));
  saved.slots.pop_back();
  third.restore(saved);
  train(third, weight, 1);
  check_close(third.state().slots.at(2).as<Floats<>>(), {0.999});
}

TEST_CASE("gradient descent takes models of other sizes in turn") {
  optim::GradientDescent<float16> descent{{.learning_rate = 1}};
  for (const Index size : {2, 3}) {
    auto weights = zeros<float16, Shape<dynamic>>(size);
    descent(weights, ones_like(weights));
    CHECK(sum(weights).item() == static_cast<float>(-size));
  }
}

TEST_CASE("a float16 gradient does not vanish in the wrappers") {
  using Halves = Tensor<float16, Shape<2>>;
  // A gradient of 2^-30 moves a weight by 1.
  const auto descent = [] { return optim::GradientDescent<float16>{{.learning_rate = 0x1p30F}}; };
  const auto faint = [](const Halves& w) { return sum(cast<float>(w)) * 0x1p-30F; };
  const auto faint_row = [](const Halves& w) {
    return cast<float>(gather(w, scalar(1))) * 0x1p-30F;
  };
  Halves w;
  optim::SkipNonFinite guarded(optim::Accumulate(descent(), 2));
  for (int i = 0; i < 2; ++i) optim::LossScale().minimize(guarded, faint, w);
  check_close(w, {-1, -1}, 0);
  for (int i = 0; i < 2; ++i) optim::LossScale().minimize(guarded, faint_row, w);
  check_close(w, {-1, -2}, 0);

  const Halves clipped = optim::clip_by_global_norm(vector_of<float16>({0, 2}), 0x1p-30);
  CHECK(optim::global_norm(clipped) == 0x1p-30);
  descent()(w, clipped);
  check_close(w, {-1, -3}, 0);
  descent()(w, optim::with_weight_decay(Halves(), w, 0x1p-31));
  check_close(w, {-0.5, -1.5}, 0);

  // What is written into such a gradient counts.
  Halves changed = optim::clip_by_value(vector_of<float16>({1, 1}), 0x1p-30);
  changed.mutate([](auto values) { values[0] = 3; });
  CHECK(optim::global_norm(changed) == 3);
}

TEST_CASE("accumulated float16 rows neither stall nor overflow") {
  auto table = zeros<float16, Shape<2>>();
  optim::Accumulate many(optim::GradientDescent<float16>{{.learning_rate = 1}}, 4096);
  const auto row = grad([](const auto& t) { return 100 * gather(t, scalar(1)); }, table);
  for (int i = 0; i < 4096; ++i) many(table, row);
  check_close(table, {0, -100}, 0);
}

TEMPLATE_TEST_CASE("L-BFGS fits 16-bit weights to their precision", "", float16, bfloat16) {
  const auto x =
      random_normal<float, Shape<64, 8>>(Generator(1)) * (counting<float, Shape<8>>() + 1);
  const auto truth = counting<float, Shape<8, 1>>() - 3.5F;
  Tensor<TestType, Shape<8, 1>> w;
  // Beside the constant, the later gains are less than the weights' rounding.
  const auto loss = [&](const auto& own) {
    return mean(square(matmul(x, cast<float>(own) - truth))) + 100;
  };
  CHECK(optim::lbfgs(loss, w).converged());
  check_close(w, doubles(truth), 2 * detail::epsilon_of<TestType>);
}

}  // namespace
}  // namespace copying

TEST_CASE("a minimizer of floats takes up the state of one of 16-bit weights") {
  optim::Adam<bfloat16> narrow{{.learning_rate = 0.25F}};
  auto weight = ones<bfloat16, Shape<2>>();
  narrow(weight, ones<bfloat16, Shape<2>>());
  optim::Adam<float> wide{{.learning_rate = 0.25F}};
  wide.restore(narrow.state());
  auto widened = cast<float>(weight);
  wide(widened, ones<float, Shape<2>>());
  // Under a constant gradient, each of Adam's steps is its rate.
  check_close(widened, {0.5, 0.5}, 1e-5);
  CHECK(wide.state().slots.size() == 2);
}
