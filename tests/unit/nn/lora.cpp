#include <tfdsl/layers.hpp>

#include "support/slopes.hpp"

namespace {

using Input = Doubles<1, 3, 4>;

struct Net {
  nn::MultiHeadAttention<double, 4, 2> attention;
  nn::Dense<double, 4, 4> head;
  TFDSL_FIELDS(Net, attention, head);

  /// `cross` reads slices of a weight, and so needs its elements.
  auto operator()(const Input& x) const { return head(attention(x) + attention.cross(x, x)); }
};

nn::Lora<Net> changed(const nn::LoraOptions& options) {
  nn::Lora lora(Net(), options);
  for (auto& adapter : lora.adapters) nn::initialize(adapter.up, nn::RandomNormal{0, 1});
  return lora;
}

}  // namespace

TEST_CASE("an adapted weight is the frozen one plus the scaled product of its factors") {
  const Input x = random_normal<double, Input::shape_type>();
  const Net net;
  check_close(nn::Lora(net)(x), doubles(net(x)), 1e-12);

  const auto lora = changed({.targets = {"head", "attention.input"}, .rank = 2, .alpha = 3});
  REQUIRE(lora.adapters.size() == 2);
  CHECK(lora.layer(0) == "attention.input");
  Net expected = *lora.base;
  expected.attention.input.weight += 1.5 * matmul(lora.adapters[0].down, lora.adapters[0].up);
  expected.head.weight += 1.5 * matmul(lora.adapters[1].down, lora.adapters[1].up);
  check_close(lora(x), doubles(expected(x)), 1e-12);
  check_close(ravel(lora.merged()), doubles(ravel(expected)), 1e-12);
  CHECK_SLOPES(unravel(a, lora)(b), ravel(lora), x);
}

TEST_CASE("a dense layer multiplies by an adapter's factors, and never makes their sum") {
  const auto lora = changed({});
  const auto loss = [](const nn::Lora<Net>& m) {
    const Net net = m.adapted();
    const auto result = sum(net.head(ones<double, Shape<4>>()));
    CHECK(detail::Access::value(net.head.weight).deferred().dense.load() == nullptr);
    return result;
  };
  CHECK(sum(abs(grad(loss, lora).adapters[2].up)).item() > 0);
}

TEST_CASE("an adapted weight is an ordinary tensor to other gradients") {
  const auto lora = changed({.targets = {"head"}});
  const auto x = vector_of({1.0, 2.0, 3.0, 4.0});
  const auto of_net = grad([&](const Net& net) { return sum(net.head(x)); }, lora.adapted());
  check_close(sum<1>(of_net.head.weight), {4, 8, 12, 16});

  const auto stopped = [&](const nn::Lora<Net>& m) {
    auto head = m.adapted().head;
    head.weight = stop_gradient(head.weight);
    return sum(head(x));
  };
  CHECK(sum(abs(ravel(grad(stopped, lora)))).item() == 0);
}

TEST_CASE("training a Lora changes only its adapters") {
  nn::Lora lora(Net(), {.rank = 2});
  const auto before = ravel(*lora.base).to_vector();
  const Input x = random_normal<double, Input::shape_type>();
  const auto loss = [&](const nn::Lora<Net>& m) { return mean(square(m(x) - 1)); };
  const double first = loss(lora).item();
  optim::Adam<double> adam{{.learning_rate = 0.01}};
  for (int step = 0; step < 100; ++step) minimize_with(adam, loss, lora);
  CHECK(loss(lora).item() < first / 10);
  CHECK(ravel(*lora.base).to_vector() == before);
}

TEST_CASE("a Lora refuses settings that would adapt nothing") {
  CHECK_FAILS(ValueError, "no dense layer is named \"ead\"", changed({.targets = {"ead"}}));
  CHECK_FAILS(ValueError, "the rank must be positive, not 0", changed({.rank = 0}));
  auto lora = changed({});
  lora.adapters[0].up = zeros<double, Shape<dynamic, dynamic>>(1, 1);
  CHECK_FAILS(ShapeError, "cannot take the change [4, 8] x [1, 1]", lora.adapted());
}
