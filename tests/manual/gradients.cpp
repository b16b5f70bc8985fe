#include "classifier.hpp"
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

// [gradients-custom-op]
/// Lambert's W, the w with w * exp(w) = x.
struct LambertW {
  static constexpr auto name = "lambert_w";

  static auto forward(TypedTensor auto x) {
    x.mutate([](auto values) {
      for (auto& value : values) {
        auto w = std::log1p(value);
        for (int i = 0; i < 8; ++i) w -= (w - value * std::exp(-w)) / (w + 1);
        value = w;
      }
    });
    return x;
  }

  static auto backward(const auto& gradient, const auto& w, const auto& x) {
    return gradient / (x + exp(w));
  }
};

auto lambert_w(const TypedTensor auto& x) { return custom_op(LambertW{}, x); }
// [/gradients-custom-op]

TEST_CASE("gradients: an op of one's own") {
  const auto e = scalar(std::numbers::e_v<float>);
  const auto [w, slope] = value_and_grad([](const Floats<>& x) { return lambert_w(x); }, e);
  check_close(w, {1});
  check_close(slope, {1 / (2 * std::numbers::e)});
}

}  // namespace
}  // namespace manual::gradients_page
