#pragma once

// The tutorial's model and data, which the other pages use too.

#include "support/test.hpp"

namespace manual {

// [tutorial-model]
struct Classifier {
  nn::Dense<float, 2, 16> hidden;
  nn::Dense<float, 16, 2> output;
  TFDSL_FIELDS(Classifier, hidden, output);

  auto operator()(const Tensor<float, Shape<batch, 2>>& points) const {
    return output(relu(hidden(points)));  // Tensor<float, Shape<batch, 2>>: a score for each class
  }
};
// [/tutorial-model]

// [tutorial-data]
struct Samples {
  Tensor<float, Shape<batch, 2>> points;
  Tensor<std::int64_t, Shape<batch>> labels;
  TFDSL_FIELDS(Samples, points, labels);
};

inline Samples make_samples(int count) {
  const auto points = random_normal<float, Shape<batch, 2>>(count);
  return {points, cast<std::int64_t>(sum<1>(square(points)) < 1.5F)};
}
// [/tutorial-data]

/// One type of loss for all pages, so that a step is compiled once.
inline auto loss_on(const Samples& samples) {
  return [samples](const Classifier& m) {
    return mean(sparse_softmax_cross_entropy(m(samples.points), samples.labels));
  };
}

inline bool same_weights(const Classifier& a, const Classifier& b) {
  return a.hidden.weight.to_vector() == b.hidden.weight.to_vector() &&
         a.output.weight.to_vector() == b.output.weight.to_vector();
}

}  // namespace manual
