#include <tfdsl/layers.hpp>

#include "support/test.hpp"

TEST_CASE("the layers on images chain, with static sizes") {
  const nn::Sequential<nn::InstanceNorm<float, 8>, nn::PRelu<float, 8>, nn::PixelShuffle<2>,
                       nn::Mish, nn::Upsample<3>, nn::HardSwish, nn::AdaptiveMaxPool<PerAxis{4, 5}>,
                       nn::PRelu<float>, nn::HardSigmoid>
      model;
  const auto y = model(ones<float, Shape<batch, 3, 2, 8>>(2));
  STATIC_REQUIRE(has_type<Floats<batch, 4, 5, 2>>(y));
  check_close(y, std::vector<double>(80, 0.5));
  check_close(nn::PRelu<float>()(vector_of({-4.0F, 4.0F})), {-1, 4});
}

TEST_CASE("a point that is not finite reads nothing outside its image") {
  const auto image = counting<float, Shape<1, 2, 2, 1>>() + 1;
  const auto grid = constant<float, Shape<1, 1, 3, 2>>({not_a_number, 0, inf, inf, -1e30F, -1});
  check_close(grid_sample(image, grid), {not_a_number, 0, 0});
  check_close(grid_sample(image, grid, {.nearest = true, .outside = Outside::border}),
              {not_a_number, 4, 1});
  CHECK_FAILS(ShapeError, "need a grid of [1, height, width, 2]",
              grid_sample(image, Floats<dynamic, 1, 1, 2>()));
  CHECK_FAILS(ShapeError, "cannot resize axis 1", adaptive_avg_pool<2>(Floats<1, dynamic, 1>()));
}

TEST_CASE("a loss outside its domain gives NaN, and a bad setting is named") {
  const auto x = vector_of({-0.5F, 1.5F});
  check_close(binary_cross_entropy<Reduction::none>(x, ones_like(x)), {not_a_number, not_a_number});
  check_close(gaussian_nll_loss<Reduction::none>(x, x, x), {not_a_number, std::log(1.5) / 2});
  CHECK_FAILS(ValueError, "huber_loss: delta must be finite and positive", huber_loss(x, x, 0));
  CHECK_FAILS(ShapeError, "binary_cross_entropy", binary_cross_entropy(x, x, Floats<dynamic>()));
}
