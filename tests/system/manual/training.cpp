#include "classifier.hpp"

namespace manual::training_page {
namespace {

// [training-model]
struct Centered {
  nn::Dense<float, 2, 16> layer;
  State<Tensor<float, Shape<16>>> center;  // saved, and not trained
  float decay = 0.9F;                      // a setting
  TFDSL_FIELDS(Centered, layer, center);
  TFDSL_SKIP(Centered, decay);

  auto operator()(const Tensor<float, Shape<batch, 2>>& x, Mode mode) const {
    const auto y = layer(x);
    if (mode == Mode::training) center.update(decay * *center + (1 - decay) * mean<0>(y));
    return y - *center;
  }
};
// [/training-model]

TEST_CASE("training: state moves only in training") {
  const Centered model;
  const auto x = ones<float, Shape<batch, 2>>(1);
  const auto before = model(x, Mode::evaluation);
  check_close(before, doubles(model.layer(x)));
  check_close(model(x, Mode::training), doubles(0.9F * before));
}

TEST_CASE("training: the walk over fields") {
  Classifier average;
  const Classifier model;
  const double expected =
      0.99 * average.output.weight.at(3, 1) + 0.01 * model.output.weight.at(3, 1);
  // [training-walk]
  const auto follow = [](const Field&, auto& slow, const auto& fast) {
    slow = 0.99F * slow + 0.01F * fast;
  };
  for_each_field(follow, average, model);
  // [/training-walk]
  CHECK(std::abs(average.output.weight.at(3, 1) - expected) < 1e-6);
}

TEST_CASE("training: a step, whole and in two parts") {
  const Samples some = make_samples(5);
  Classifier model;
  // [training-step]
  optim::Adam<float> adam;
  const auto loss = [&](const Classifier& m) {
    return mean(sparse_softmax_cross_entropy(m(some.points), some.labels));
  };
  const float before = minimize_with(adam, loss, model).item();

  const Classifier gradients = grad(loss, model);  // another step, in two parts
  adam(model, gradients);
  // [/training-step]
  CHECK(adam.step_count() == 2);
  CHECK(loss(model).item() < before);
}

}  // namespace
}  // namespace manual::training_page
