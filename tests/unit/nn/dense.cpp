#include "support/gradients.hpp"

TEST_CASE("a dense layer maps the last axis") {
  nn::Dense<float, 2, 3> layer;
  layer.weight = counting<float, Shape<2, 3>>();
  layer.bias = vector_of({10.0F, 20.0F, 30.0F});
  check_close(layer(vector_of({1.0F, 2.0F})), {16, 29, 42});
  const auto y = layer(ones<float, Shape<batch, steps, 2>>(2, 1));
  CHECK(has_type<Floats<batch, steps, 3>>(y));
  check_close(y, {13, 25, 37, 13, 25, 37});
  CHECK(layer(Floats<batch, 2>()).size() == 0);
}

TEST_CASE("a dense layer starts Glorot-uniform with no bias") {
  const nn::Dense<float, 400, 200> layer(Generator(1));
  check_close(reduce_max(abs(layer.weight)), {0.1}, 1e-4);
  check_close(mean(layer.weight), {0}, 1e-3);
  check_close(reduce_max(abs(layer.bias)), {0}, 0);
}

TEST_CASE("a dense layer may have run-time sizes") {
  nn::Dense<float, steps, dynamic> layer(2, 5);
  CHECK(!std::default_initializable<decltype(layer)>);
  CHECK(!std::constructible_from<decltype(layer), Generator, int>);
  CHECK(layer(Floats<3, 2>()).dims() == std::array<Index, 2>{3, 5});
  CHECK_FAILS(ShapeError, "Dense: inner sizes differ: [3, 4] x [2, 5]", layer(Floats<3, 4>()));
  layer.bias = zeros<float, Shape<dynamic>>(4);
  CHECK_FAILS(ShapeError, "the bias has sizes [4], but the weight [2, 5]", layer(Floats<3, 2>()));
}

TEST_CASE("dense gradients match finite differences") {
  check_gradients(
      [](const auto& t) {
        nn::Dense<double, 3, 2> layer;
        layer.weight = transpose(t);
        layer.bias = sum<1>(t);
        return layer(t * t) + layer(mean<0>(t)) + sum<0>(layer(expand_dims<1>(t)));
      },
      sample<2, 3>(1) - 1);
}
