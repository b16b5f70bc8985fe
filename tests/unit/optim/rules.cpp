#include "support/test.hpp"

TEST_CASE("gradient descent steps against the gradient") {
  auto weight = vector_of({1.0F, 2.0F});
  optim::GradientDescent<float> descent{{.learning_rate = 0.5F}};
  descent(weight, vector_of({2.0F, -2.0F}));
  check_close(weight, {0, 3});
  descent.config.learning_rate = 1;
  descent(weight, weight);
  check_close(weight, {0, 0});
  CHECK(descent.step_count() == 2);
}

TEST_CASE("Adam has the defaults of its paper") {
  const auto config = optim::Adam<float>().config;
  CHECK((config.learning_rate == 0.001F && config.beta1 == 0.9F && config.beta2 == 0.999F &&
         config.epsilon == 1e-8F));
}

TEST_CASE("Adam puts epsilon where TensorFlow does") {
  auto weight = scalar(0.0F);
  optim::Adam<float>({.learning_rate = 1, .epsilon = 1})(weight, scalar(1.0F));
  check_close(weight, {-0.030653});
}

TEST_CASE("Adam follows its equations") {
  Generator generator(1);
  auto weights = random_normal<double, Shape<37>>(generator);
  optim::Adam<double> adam{{.learning_rate = 0.1, .beta1 = 0.8, .beta2 = 0.9, .epsilon = 0.01}};
  std::vector<double> expected = weights.to_vector();
  std::vector<double> m(37);
  std::vector<double> v(37);
  for (int t = 1; t <= 5; ++t) {
    const auto gradient = random_normal<double, Shape<37>>(generator);
    adam(weights, gradient);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      m[i] = 0.8 * m[i] + 0.2 * gradient.at(i);
      v[i] = 0.9 * v[i] + 0.1 * gradient.at(i) * gradient.at(i);
      const double rate = 0.1 * std::sqrt(1 - std::pow(0.9, t)) / (1 - std::pow(0.8, t));
      expected[i] -= rate * m[i] / (std::sqrt(v[i]) + 0.01);
    }
  }
  check_close(weights, expected, 1e-14);
}

TEST_CASE("Adam updates half-precision weights in float") {
  auto weights = vector_of<float16>({1, 1});
  optim::Adam<float16> adam{{.learning_rate = 0.25F}};
  // In float16, both epsilon and the second slot would be 0.
  adam(weights, vector_of<float16>({0, 0.001F}));
  check_close(weights, {1, 0.75}, 0);
}

TEST_CASE("a complex weight descends") {
  using Complex = std::complex<double>;
  auto weight = scalar(Complex(1, 1));
  optim::GradientDescent<Complex>({.learning_rate = 0.5})(weight, scalar(Complex(0, 2)));
  CHECK(weight.item() == Complex(1, 0));
  optim::Adam<Complex>({.learning_rate = 0.5, .epsilon = 0})(weight, scalar(Complex(3, 4)));
  CHECK(std::abs(weight.item() - 0.5) < 1e-12);
}

TEST_CASE("a copy of a minimizer has slots of its own") {
  auto a = scalar(1.0);
  optim::Adam<double> adam;
  adam(a, scalar(1.0));
  auto b = a;
  auto copy = adam;
  adam(a, scalar(-3.0));
  copy(b, scalar(-3.0));
  CHECK(a.item() == b.item());
}

TEST_CASE("bad settings are refused by name") {
  using Adam = optim::Adam<float>;
  CHECK_FAILS(ValueError, "Adam: learning_rate must be finite and not negative, but is -0.1",
              Adam({.learning_rate = -0.1F}));
  CHECK_FAILS(ValueError, "beta1 must be in [0, 1), but is 1", Adam({.beta1 = 1}));
  CHECK_FAILS(ValueError, "beta2", Adam({.beta2 = not_a_number}));
  Adam adam;
  auto weight = scalar(1.0F);
  adam.config.epsilon = inf;
  CHECK_FAILS(ValueError, "epsilon", adam(weight, weight));
  CHECK((weight.item() == 1 && adam.step_count() == 0));
}

TEST_CASE("a step whose last field is wrong changes no field") {
  const auto row = [](int size) { return ones<float, Shape<dynamic>>(size); };
  std::vector model{row(2), row(2)};
  optim::Adam<float> adam;
  CHECK_FAILS(ShapeError, "Adam: field '1' has sizes [2], but its gradient has [3]",
              adam(model, std::vector{row(2), row(3)}));
  CHECK_FAILS(ShapeError, "the model has 2 tensors, but its gradients have 1",
              adam(model, std::vector{row(2)}));
  CHECK((model[0].at(0) == 1 && adam.step_count() == 0));

  adam(model, model);
  const float after_one = model[0].at(0);
  model[1] = row(5);
  CHECK_FAILS(ShapeError, "field '1' has sizes [5], but in earlier steps had [2]",
              adam(model, model));
  model.pop_back();
  CHECK_FAILS(ShapeError, "has 1 trainable tensors, but had 2", adam(model, model));
  CHECK((model[0].at(0) == after_one && adam.step_count() == 1));
}

#ifdef TFDSL_X86
TEST_CASE("a slot decays to zero and not to a subnormal, which other ops still keep") {
  constexpr float least = std::numeric_limits<float>::min();
  const Threads threads(3);
  const auto none = zeros<float, Shape<100'001>>();
  auto weight = none;
  optim::Momentum<float> momentum{{.learning_rate = 1, .momentum = 0.25F}};
  momentum(weight, none + 2 * least);
  momentum(weight, none);
  CHECK(reduce_all(weight == -2 * least).item());
  CHECK(reduce_all(weight / 8 < 0).item());
}
#endif
