#include <tfdsl/graph.hpp>

#include "classifier.hpp"
#include "support/lambert_w.hpp"
#include "surroundings.hpp"

namespace manual::gradients_page {
namespace {

TEST_CASE("gradients: calls nest") {
  const Printed printed;
  // [gradients-nested]
  const auto cube = [](const auto& x) { return x * x * x; };
  const auto slope = [&](const auto& x) { return grad(cube, x); };
  fmt::print("{}\n", grad(slope, scalar(2.0F)));  // 12
  // [/gradients-nested]
  CHECK(printed.finish() == "12\n");
}

TEST_CASE("numerics: a masked element gets no gradient") {
  const Printed printed;
  // [numerics-masks]
  const auto safe_root = [](const auto& x) { return sum(where(x > 0, sqrt(x), 0)); };
  fmt::print("{}\n", grad(safe_root, constant<float, Shape<3>>({-1, 0, 4})));  // [0, 0, 0.25]
  // [/numerics-masks]
  CHECK(printed.finish() == "[0, 0, 0.25]\n");
}

TEST_CASE("gradients: auxiliary outputs") {
  const Samples some = make_samples(5);
  Classifier model;
  optim::Adam<float> adam;
  const auto before = model(some.points);
  // [gradients-auxiliary]
  const auto loss_and_logits = [&](const Classifier& m) {
    const auto scores = m(some.points);
    return std::pair(mean(sparse_softmax_cross_entropy(scores, some.labels)), scores);
  };
  const auto [loss, logits] = minimize_with(adam, loss_and_logits, model);
  // [/gradients-auxiliary]
  CHECK(loss.item() > 0);
  check_close(logits, doubles(before));
}

TEST_CASE("gradients: blocks are computed again") {
  using Blocks = std::array<nn::TransformerBlock<float, 8, 2, 16>, 3>;
  const auto tokens = random_normal<float, Shape<2, 5, 8>>();
  // [gradients-recompute]
  const auto loss = [&](const Blocks& blocks) {
    auto x = tokens;
    for (const auto& block : blocks) x = recompute(block, x, Mode::training);
    return mean(square(x));
  };
  // [/gradients-recompute]
  Blocks model;
  optim::GradientDescent<float> descent({.learning_rate = 0.01F});
  const float before = minimize_with(descent, loss, model).item();
  CHECK(loss(model).item() < before);
}

TEST_CASE("gradients: an op of one's own") {
  const auto e = scalar(std::numbers::e_v<float>);
  const auto [w, slope] = value_and_grad([](const Floats<>& x) { return lambert_w(x); }, e);
  check_close(w, {1});
  check_close(slope, {1 / (2 * std::numbers::e)});
}

}  // namespace
}  // namespace manual::gradients_page
