#include "support/slopes.hpp"

TEST_CASE("a convolution layer adds its bias, at static or run-time sizes") {
  nn::Conv1d<float, 1, 2, 2, Window{.stride = 2}> layer;
  layer.weight = constant<float, Shape<2, 1, 2>>({1, 1, 1, -1});
  layer.bias = vector_of({10.0F, 20.0F});
  const auto y = layer(counting<float, Shape<batch, 4, 1>>(1));
  CHECK(has_type<Floats<batch, 2, 2>>(y));
  check_close(y, {11, 19, 15, 19});

  const nn::Conv2d<float, dynamic, steps, 3, Window{.groups = 2}, nn::NoBias> open(4, 6);
  CHECK(parameter_count(open) == Index{3} * 3 * 2 * 6);
  CHECK(open(Floats<1, 5, 4, 4>()).dims() == std::array<Index, 4>{1, 3, 2, 6});
  CHECK_FAILS(ShapeError, "the channels of [1, 5, 4, 3] do not fit", open(Floats<1, 5, 4, 3>()));
  CHECK_FAILS(ShapeError, "a width of 5 does not divide into 2 groups", decltype(open)(4, 5));
}

TEST_CASE("a transposed convolution layer spreads each element over its window") {
  nn::ConvTranspose1d<float, 1, 1, 3, Window{.stride = 2}> layer;
  layer.weight = constant<float, Shape<3, 1, 1>>({1, 2, 3});
  layer.bias += 100;
  check_close(layer(constant<float, Shape<1, 2, 1>>({1, 10})), {101, 102, 113, 120, 130});
}

TEST_CASE("a convolution layer has derivatives in its input, weight and bias") {
  nn::Conv2d<double, 2, 3, 2, Window{.stride = 2, .padding = 1}> layer;
  const auto with = [&](const auto& x, const auto& weight, const auto& bias) {
    auto own = layer;
    own.weight = weight;
    own.bias = bias;
    return own(x);
  };
  check_slopes(with, random_normal<double, Shape<2, 5, 4, 2>>(), layer.weight, layer.bias);
}

TEST_CASE(
    "a sequential container calls its layers in turn, and gives the mode to those that take one") {
  nn::Sequential<nn::MaxPool<2>, nn::Flatten, nn::Dropout, nn::Dense<float, 2, 1>, nn::Relu> model;
  get<2>(model).rate = 1;
  get<3>(model).weight = constant<float, Shape<2, 1>>({1, 10});
  const auto x = counting<float, Shape<batch, 4, 1>>(1);
  CHECK(has_type<Floats<batch, 1>>(model(x, Mode::evaluation)));
  check_close(model(x, Mode::evaluation), {31});
  check_close(model(x, Mode::training), {0});
  check_close(
      get<3>(grad([&](const auto& m) { return sum(m(x, Mode::evaluation)); }, model)).weight,
      {1, 3});
  check_close(nn::Sequential<nn::AvgPool<3>, nn::GlobalAvgPool>()(x), {1});
}

TEST_CASE("a summary lists the fields, shapes and counts") {
  const std::tuple<nn::Dense<float, 100, 20>, Frozen<nn::RmsNorm<double, 20>>, State<Floats<>>>
      model;
  CHECK(summary_text(model) ==
        "field     dtype    shape      count  role\n"
        "0.weight  float32  [100, 20]  2,000  trainable\n"
        "0.bias    float32  [20]          20  trainable\n"
        "1.weight  float64  [20]          20  frozen\n"
        "2         float32  []             1  state\n"
        "2,020 trainable, 20 frozen, 1 of state\n");
}

TEST_CASE("flattening keeps the channels together, or the positions") {
  const auto x = counting<float, Shape<1, 1, 3, 2>>();
  check_close(nn::Flatten()(x), {0, 1, 2, 3, 4, 5});
  check_close(nn::FlattenChannelsFirst()(x), {0, 2, 4, 1, 3, 5});
  CHECK(has_type<Floats<1, 6>>(nn::FlattenChannelsFirst()(x)));
}
