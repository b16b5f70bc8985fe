#include "support/slopes.hpp"

TEST_CASE("each norm takes its own statistics") {
  const auto x = constant<float, Shape<1, 4>>({1, 3, 10, 20});
  const double deviation = std::sqrt(127.5 - 8.5 * 8.5);
  check_close(nn::LayerNorm<float, 4>()(x) * static_cast<float>(deviation),
              {-7.5, -5.5, 1.5, 11.5});
  check_close(nn::RmsNorm<float, dynamic>(4)(x) * std::sqrt(127.5F), {1, 3, 10, 20});
  check_close(nn::GroupNorm<float, 2, 4>()(x), {-1, 1, -1, 1}, 1e-5);
}

TEST_CASE("norms have derivatives of any order") {
  const auto x = random_normal<double, Shape<3, 5, 6>>();
  const auto vector = random_normal<double, Shape<6>>();
  CHECK_SLOPES(rms_norm(a, b), x, vector);
  CHECK_SLOPES(group_norm(a, 2, b, c), x, vector, vector);
}

TEST_CASE("running statistics move with a step in training, and are not trained") {
  nn::BatchNorm<float, 1> norm;
  const auto x = constant<float, Shape<batch, 1>>(std::vector{1.0F, 5.0F});
  const auto loss = [&](const auto& m) { return sum(square(m(x, Mode::training) - 1)); };
  grad(loss, norm);
  check_close(norm(x, Mode::evaluation), {1, 5}, 1e-5);
  optim::GradientDescent<float> descent{{.learning_rate = 0.1F}};
  minimize_with(descent, loss, norm);
  check_close(stack(*norm.running_mean, *norm.running_var, norm.bias), {0.3, 0.9 + 0.8, 0.4});
  CHECK(norm.num_batches_tracked->item() == 1);
  CHECK(parameter_count(norm) == 2);

  const Frozen frozen(norm);
  check_close(frozen(x, Mode::training), doubles(norm(x, Mode::evaluation)), 0);
  CHECK_FAILS(ShapeError, "more than one value a channel", norm(Floats<1, 1>(), Mode::training));
}
