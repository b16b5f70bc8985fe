#include "support/test.hpp"

TEST_CASE("cross-entropy weighs classes, smooths labels and ignores a label") {
  const auto logits = log(constant<double, Shape<3, 2>>({0.25, 0.75, 0.5, 0.5, 1, 0}));
  const auto labels = vector_of({1, 0, -1});
  const double likely = -std::log(0.75);
  const double even = std::numbers::ln2;
  check_close(cross_entropy(logits, labels, {.ignored_label = -1}), {(likely + even) / 2});
  check_close(cross_entropy(logits, labels, vector_of({1.0, 3.0}), {.ignored_label = -1}),
              {(3 * likely + even) / 4});
  check_close(cross_entropy(logits, labels, {.label_smoothing = 0.2, .ignored_label = -1}),
              {(0.9 * likely + 0.1 * std::log(4) + even) / 2});
  check_close(cross_entropy(logits, vector_of({1, 1, 1}), {.ignored_label = 1}), {0});
  const auto loss = [&](const auto& x) { return cross_entropy(x, labels, {.ignored_label = -1}); };
  check_close(grad(loss, logits), {0.125, -0.125, -0.25, 0.25, 0, 0});
  CHECK_FAILS(ValueError, "cross_entropy: label -1", cross_entropy(logits, labels));
}

TEST_CASE("accuracy and the confusion matrix count the largest logits") {
  const auto logits = constant<float, Shape<4, 2>>({0, 1, 0, 1, 1, 0, 1, 0});
  const auto labels = vector_of({1, 0, 0, 9});
  check_close(accuracy(logits, labels, {.ignored_label = 9}), {2.0 / 3});
  const auto counts = confusion_matrix(logits, labels, {.ignored_label = 9});
  CHECK(has_type<Tensor<std::int64_t, Shape<2, 2>>>(counts));
  check_close(counts, {1, 1, 0, 1}, 0);
  CHECK_FAILS(ValueError, "accuracy: label 9", accuracy(logits, labels));
}
