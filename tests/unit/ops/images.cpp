#include "support/test.hpp"

namespace {

template <std::size_t Count>
auto signal(const float (&values)[Count]) {
  return constant<float, Shape<1, Count, 1>>(values);
}

}  // namespace

TEST_CASE("the odd position of same padding goes at the end") {
  const auto y = conv<Window{.stride = 2, .padding = Padding::same}>(signal({1, 2, 3, 4, 5, 6}),
                                                                     ones<float, Shape<3, 1, 1>>());
  CHECK(has_type<Floats<1, 3, 1>>(y));
  check_close(y, {6, 12, 11}, 0);
}

TEST_CASE("padding takes no part in a pooling") {
  static constexpr Window window{.stride = 1, .padding = Padding::same};
  check_close(max_pool<3, window>(signal({-1, -2, -3})), {-1, -1, -2}, 0);
  check_close(avg_pool<3, window>(signal({-1, -2, -3})), {-1.5, -2, -2.5}, 0);
  CHECK(max_pool<3, window>(cast<std::int8_t>(signal({-128, -128}))).at(0, 1, 0) == -128);
}

TEST_CASE("max pooling gives a tie's gradient to the first, and lets NaN win") {
  const auto total = [](const auto& x) { return sum(max_pool<4>(x)); };
  check_close(grad(total, signal({1, 2, 2, 2})), {0, 1, 0, 0}, 0);
  check_close(grad(total, signal({-inf, -inf, -inf, -inf})), {1, 0, 0, 0}, 0);
  const auto [value, gradient] = value_and_grad(total, signal({1, 2, not_a_number, 3}));
  check_close(value, {not_a_number});
  check_close(gradient, {0, 0, 1, 0}, 0);
}

TEST_CASE("image ops work out static sizes, and keep the batch's name") {
  const auto x = zeros<float, Shape<batch, 28, steps, 4>>(2, 12);
  static constexpr Window halving{.stride = 2, .padding = 1};
  CHECK(has_type<Floats<batch, 24, dynamic, 8>>(conv(x, zeros<float, Shape<5, 5, 4, 8>>())));
  CHECK(
      has_type<Floats<batch, 14, dynamic, 8>>(conv<halving>(x, zeros<float, Shape<3, 3, 4, 8>>())));
  CHECK(has_type<Floats<batch, 28, dynamic, 6>>(
      conv<Window{.groups = infer_groups}>(x, zeros<float, Shape<1, 1, 2, 6>>())));
  CHECK(has_type<Floats<batch, 26, dynamic, 8>>(
      depthwise_conv(x, zeros<float, Shape<3, 3, 4, 2>>())));
  CHECK(has_type<Floats<batch, 56, dynamic, 3>>(
      conv_transpose<halving>(x, zeros<float, Shape<4, 4, 3, 4>>())));
  CHECK(conv_transpose<halving>(x, zeros<float, Shape<4, 4, 3, 4>>()).dims() ==
        std::array<Index, 4>{2, 56, 24, 3});
  CHECK(has_type<Floats<batch, 14, dynamic, 4>>(max_pool<2>(x)));
  CHECK(has_type<Floats<batch, 7, steps, 4>>(resize_bilinear<7, steps>(x, 5)));
  const auto blocks = space_to_batch<2, 1>(zeros<float, Shape<3, 4, 6, 1>>());
  CHECK(has_type<Floats<12, 3, 4, 1>>(blocks));
  CHECK(has_type<Floats<3, 4, 6, 1>>(batch_to_space<2, 1>(blocks)));
}

TEST_CASE("run-time sizes that do not fit a window are named") {
  const auto any = [](auto... sizes) {
    return zeros<float, Shape<dynamic, dynamic, dynamic>>(sizes...);
  };
  CHECK_FAILS(ShapeError, "conv: the channels of [1, 5, 4] do not fit the filter [3, 2, 2]",
              conv(any(1, 5, 4), any(3, 2, 2)));
  CHECK_FAILS(ShapeError, "in 2 groups", conv<Window{.groups = 2}>(any(1, 5, 4), any(3, 2, 3)));
  CHECK_FAILS(ShapeError, "conv: a window of [7] does not fit in [1, 5, 2]",
              conv(any(1, 5, 2), any(7, 2, 2)));
  CHECK_FAILS(ShapeError, "a window of [0]", conv(any(1, 5, 2), any(0, 2, 2)));
  CHECK_FAILS(ShapeError, "conv_transpose: ", conv_transpose(any(1, 5, 2), any(3, 2, 2), 9));
  CHECK_FAILS(ShapeError, "max_pool: spatial axis 0 of [1, 0, 2] is empty",
              max_pool<2, Window{.padding = 1}>(any(1, 0, 2)));
}

TEST_CASE(
    "batch normalization of float16 and bfloat16 takes float statistics, and checks its settings") {
  const auto x = cast<float16>(constant<float, Shape<2, 1>>({1, 3}));
  const auto one = ones<float, Shape<1>>();
  const auto [y, running_mean, running_variance] =
      batch_norm_training(x, one, 0 * one, 0 * one, one, {.epsilon = 0, .update_rate = 0.5});
  CHECK(has_type<Tensor<float16, Shape<2, 1>>>(y));
  check_close(y, {-1, 1});
  check_close(running_mean, {1});
  check_close(running_variance, {1.5});
  CHECK_FAILS(ValueError, "epsilon", layer_norm(x, one, one, -1));
  CHECK_FAILS(ValueError, "update_rate",
              batch_norm_training(x, one, one, one, one, {.update_rate = 2}));
  CHECK_FAILS(ShapeError, "has no statistics",
              batch_norm_training(slice<0>(x, 0, 0), one, one, one, one));
}

TEST_CASE("an antialiased resize lets every pixel count") {
  const auto row = constant<float, Shape<1, 1, 4, 1>>({7, 0, 0, 0});
  // Triangles that reach 2 pixels: weights of 3, 3 and 1.
  check_close(resize<1, 2>(row), {3, 0});
  check_close(resize<1, 8>(row), doubles(resize_bilinear<1, 8>(row)));
  // A cubic keeps a parabola, away from the edges.
  const auto parabola = square(counting<double, Shape<1, 8, 1, 1>>());
  check_close(slice<1, 7, 2>(resize<16, 1, Interpolation::cubic>(parabola)),
              {3.25 * 3.25, 3.75 * 3.75});
  CHECK_FAILS(ShapeError, "resize: cannot resize axis 2", resize<1, dynamic>(row, 0));
}
