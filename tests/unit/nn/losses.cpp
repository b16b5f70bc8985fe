#include "support/gradients.hpp"

TEST_CASE("cross-entropy is the negative log-probability of the label") {
  const auto logits = log(constant<float, Shape<batch, 2>>({1, 3, 4, 1})) + 50;
  const auto losses = sparse_softmax_cross_entropy(logits, constant<int, Shape<dynamic>>({1, 1}));
  CHECK(has_type<Floats<batch>>(losses));
  check_close(losses, {-std::log(0.75), -std::log(0.2)}, 1e-5);
  check_close(softmax_cross_entropy(logits, constant<float, Shape<2, 2>>({0.5, 0.5, 0, 1})),
              {-std::log(0.25 * 0.75) / 2, -std::log(0.2)}, 1e-5);
}

TEST_CASE("a class with no probability and no label costs nothing") {
  const auto logits = vector_of({-inf, 0.0F});
  const auto dense = [](const auto& t) {
    return softmax_cross_entropy(t, vector_of({0.0F, 1.0F}));
  };
  check_close(dense(logits), {0});
  check_close(grad(dense, logits), {0, 0});
  check_close(sparse_softmax_cross_entropy(logits, scalar(1)), {0});
}

TEST_CASE("cross-entropy has its known Hessian") {
  const auto loss = [](const auto& t) { return sparse_softmax_cross_entropy(t, scalar(0)); };
  const auto first_slope = [&](const auto& t) { return gather(grad(loss, t), scalar(0)); };
  check_close(grad(first_slope, vector_of({0.5F, 0.5F})), {0.25, -0.25});
}

TEST_CASE("sigmoid cross-entropy at logit 0 and label 0 is ln 2, with slope a half") {
  const auto loss = [](const auto& logit) { return sigmoid_cross_entropy(logit, scalar(0.0)); };
  const auto [value, slope] = value_and_grad(loss, scalar(0.0));
  check_close(value, {std::numbers::ln2}, 1e-15);
  check_close(slope, {0.5}, 0);
}

TEST_CASE("mean squared error averages over all elements") {
  check_close(mean_squared_error(counting<float, Shape<2, 2>>(), ones<float, Shape<2, 2>>()),
              {1.5});
}

TEST_CASE("a loss never broadcasts") {
  const auto rows = [](int count) { return zeros<float, Shape<dynamic, 2>>(count); };
  CHECK_FAILS(ShapeError, "mean_squared_error: sizes differ: [3, 2] and [1, 2]",
              mean_squared_error(rows(3), rows(1)));
  CHECK_FAILS(ShapeError, "sizes differ", softmax_cross_entropy(rows(3), rows(1)));
  CHECK_FAILS(ValueError, "label -1 at position 0",
              sparse_softmax_cross_entropy(rows(1), vector_of({-1})));
}

TEST_CASE("loss gradients match finite differences") {
  const auto x = sample<2, 3>(1);
  check_gradients([](const auto& t) { return sparse_softmax_cross_entropy(t, vector_of({2, 0})); },
                  x);
  check_gradients([](const auto& t) { return softmax_cross_entropy(t, square(t)); }, x);
  check_gradients([](const auto& t) { return mean_squared_error(t, square(t)); }, x);
}
