#include "support/test.hpp"

namespace {

constexpr int count = 40'000;

/// Within four standard errors of `probability`.
void check_share(const Tensor<bool, Shape<count>>& hits, double probability) {
  CHECK(std::abs(mean(cast<double>(hits)).item() - probability) <=
        4 * std::sqrt(probability * (1 - probability) / count));
}

}  // namespace

TEST_CASE("a truncated normal is a normal within two deviations") {
  const auto x = random_truncated_normal<double, Shape<count>>(Generator(1));
  CHECK(reduce_max(abs(x)).item() <= 2);
  for (const double bound : {0.5, 1.0, 1.9}) {
    check_share(abs(x) < bound,
                std::erf(bound / std::numbers::sqrt2) / std::erf(std::numbers::sqrt2));
  }
  check_share(x < 0.0, 0.5);
}

TEST_CASE("Bernoulli and categorical draws have the given probabilities") {
  Generator generator(2);
  for (const double p : {0.0, 0.2, 1.0}) {
    check_share(random_bernoulli<Shape<count>>(generator, p), p);
    check_share(random_bernoulli(generator, fill<double, Shape<count>>(p)), p);
  }
  const auto probabilities = vector_of({0.1, 0.0, 0.6, 0.3});
  const auto classes =
      random_categorical(generator, broadcast_to<Shape<count, 4>>(log(probabilities) + 1000));
  for (int i = 0; i < 4; ++i) check_share(classes == i, probabilities.at(i));
}

TEST_CASE("draws do not depend on the thread count") {
  const auto draw = [](int threads) {
    const Threads scope(threads);
    set_seed(5);
    const auto x = random_truncated_normal<double, Shape<count, 2>>();
    return make_list(x, random_categorical(x), random_bernoulli(abs(x) / 2),
                     random_bernoulli<Shape<count>>(0.5));
  };
  CHECK(draw(1) == draw(3));
}

TEST_CASE("what is no distribution is refused before the generator moves") {
  Generator generator(3);
  CHECK_FAILS(ValueError, "must be in [0, 1], not 1.5",
              random_bernoulli(generator, vector_of({0.5, 1.5})));
  CHECK_FAILS(ValueError, "not nan", random_bernoulli<Shape<2>>(generator, not_a_number));
  CHECK_FAILS(ValueError, "the largest logit in row 1 of [2, 1] is -inf",
              random_categorical(generator, constant<double, Shape<2, 1>>({0, -inf})));
  CHECK_FAILS(ValueError, "is nan",
              random_categorical(generator, vector_of<double>({0, not_a_number})));
  CHECK(generator == Generator(3));
}
