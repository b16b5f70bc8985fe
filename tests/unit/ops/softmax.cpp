#include "support/gradients.hpp"

TEST_CASE("softmax normalizes rows of any length without overflow") {
  for (const int classes : {1, 3, 8, 41}) {
    const auto logits = counting<float, Shape<2, dynamic>>(classes) + 1000;
    // A geometric series.
    const double log_total = std::log(std::expm1(classes) / std::expm1(1.0));
    std::vector<double> expected(2 * static_cast<std::size_t>(classes));
    for (int i = 0; double& value : expected) value = i++ % classes - log_total;
    check_close(log_softmax(logits), expected);
    check_close(log(softmax(logits)), expected);
  }
}

TEST_CASE("softmax gives a logit of -inf no probability") {
  check_close(softmax(vector_of({-inf, 0.0F})), {0, 1}, 0);
  check_close(softmax(vector_of({-inf, -inf})), {not_a_number, not_a_number});
  CHECK(softmax(Floats<2, 0>()).size() == 0);
}

TEST_CASE("an attention row in which every key is masked is zeros, with a finite gradient") {
  const auto logits = constant<float, Shape<2, 3>>({1, not_a_number, 1, 5, 6, 7});
  const auto mask = constant<bool, Shape<2, 3>>({true, false, true, false, false, false});
  const auto attend = [&](const auto& x) { return masked_softmax(x, mask); };
  const auto [weights, gradient] = vjp(attend, logits, counting<float, Shape<2, 3>>());
  check_close(weights, {0.5, 0, 0.5, 0, 0, 0});
  check_close(gradient, {-0.5, 0, 0.5, 0, 0, 0});
}

TEST_CASE("softmax gradients match finite differences") {
  check_gradients([](const auto& t) { return softmax(t); }, sample<2, 3>(1));
  check_gradients([](const auto& t) { return log_softmax(t); }, sample<2, 3>(2));
}
