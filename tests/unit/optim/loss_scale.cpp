#include "support/test.hpp"

namespace {

/// Half the sum of squares, times `factor`, with its backward pass in float16.
auto in_halves(float factor) {
  return [factor](const Floats<2>& w) {
    return sum(cast<float>(square(cast<float16>(w))) * (factor / 2));
  };
}

}  // namespace

TEST_CASE("a loss scale saves a gradient that float16 rounds to 0") {
  optim::GradientDescent<float> descent{{.learning_rate = 0x1p29F}};
  Floats<2> w = vector_of({1.0F, -2.0F});
  minimize_with(descent, in_halves(0x1p-30F), w);
  check_close(w, {1, -2}, 0);
  CHECK(optim::LossScale().minimize(descent, in_halves(0x1p-30F), w).item() == 2.5F * 0x1p-30F);
  check_close(w, {0.5, -1}, 0);
}

TEST_CASE("a loss scale halves on an overflow, and doubles after some good steps") {
  optim::GradientDescent<float> descent{{.learning_rate = 0.5F}};
  optim::LossScale scale({.initial = 65536, .growth_interval = 2});
  Floats<2> w = vector_of({1.0F, -2.0F});
  // The scaled gradient, twice the scale, must be below 65520.
  for (const double expected : {32768, 16384}) {
    scale.minimize(descent, in_halves(1), w);
    CHECK(scale.scale() == expected);
  }
  check_close(w, {1, -2}, 0);
  CHECK((scale.skipped_count() == 2 && descent.step_count() == 0));
  for (const double expected : {16384, 32768}) {
    scale.minimize(descent, in_halves(1), w);
    CHECK(scale.scale() == expected);
  }
  check_close(w, {0.25, -0.5}, 0);
}

TEST_CASE("a loss scale refuses bad settings, and gradients that no scale mends") {
  CHECK_FAILS(ValueError, "LossScale: initial", optim::LossScale({.initial = 0.5}));
  CHECK_FAILS(ValueError, "LossScale: growth_interval", optim::LossScale({.growth_interval = 0}));
  Floats<2> w = vector_of({1.0F, -2.0F});
  CHECK_FAILS(ValueError, "not finite even at a scale of 1",
              optim::LossScale({.initial = 1})
                  .minimize(optim::GradientDescent<float>(), in_halves(inf), w));
  check_close(w, {1, -2}, 0);
}
