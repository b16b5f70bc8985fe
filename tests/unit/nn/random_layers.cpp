#include "support/test.hpp"

TEST_CASE("each initializer has its variance") {
  const auto variance_by = [](const auto& rule) {
    Floats<5, 40, 300> weight;
    nn::initialize(Generator(1), weight, rule);
    return variance(weight);
  };
  check_close(variance_by(nn::he_normal) * 100, {1}, 0.01);
  check_close(variance_by(nn::lecun_uniform) * 200, {1}, 0.01);
  check_close(variance_by(nn::glorot_normal) * (200 + 1500) / 2, {1}, 0.01);
  check_close(variance_by(nn::RandomUniform{-3, 3}) / 3, {1}, 0.01);
  check_close(variance_by(nn::RandomNormal{0, 2}) / 4, {1}, 0.01);
  CHECK_FAILS(ValueError, "a spread of -1", variance_by(nn::RandomNormal{0, -1}));
}

TEST_CASE("an orthogonal weight has orthogonal columns") {
  Doubles<5, 3> weight;
  nn::initialize(weight, nn::Orthogonal{2});
  check_close(matmul(transpose(weight), weight), {4, 0, 0, 0, 4, 0, 0, 0, 4}, 1e-12);
}

TEST_CASE("dropout zeroes its share, keeps the mean, and acts only in training") {
  const auto x = ones<float, Shape<100'000>>();
  const auto y = dropout(Generator(1), x, 0.2);
  check_close(mean(cast<float>(y == 0)), {0.2}, 0.004);
  check_close(reduce_max(y), {1.25});
  check_close(grad([](const auto& t) { return sum(dropout(Generator(1), t, 0.2)); }, x),
              doubles(y));
  const nn::Dropout layer;
  CHECK(address(layer(x, Mode::evaluation)) == address(x));
  CHECK(layer(x, Mode::training).to_vector() != layer(x, Mode::training).to_vector());
  CHECK_FAILS(ValueError, "the rate must be in [0, 1], not 1.5", dropout(x, 1.5));
}

TEST_CASE("an embedding gives its rows, and can be the output layer too") {
  nn::Embedding<float, 3, 2> table;
  table.weight = counting<float, Shape<3, 2>>();
  check_close(table(vector_of({2, 0})), {4, 5, 0, 1});
  const auto loss = [](const auto& m) { return sum(m.logits(m(scalar(1)))); };
  check_close(grad(loss, table).weight, {2, 3, 2 + 6, 3 + 9, 2, 3});
  CHECK_FAILS(ValueError, "Embedding", table(scalar(3)));
}
