#include <tfdsl/graph.hpp>

#include "classifier.hpp"

namespace manual::transforms_page {
namespace {

TEST_CASE("transforms: a step is compiled") {
  Classifier model;
  optim::Adam<float> adam{{.learning_rate = 0.02F}};
  const Samples samples = make_samples(200);
  const float before = loss_on(samples)(model).item();
  // [transforms-compile]
  const auto step =
      compile([](Classifier& own, optim::Adam<float>& optimizer, const Samples& some) {
        const auto loss = [&](const Classifier& m) {
          return cross_entropy(m(some.points), some.labels);
        };
        return minimize_with(optimizer, loss, own);
      });
  for (const Samples& some : data::shuffled_batches(samples, 20)) step(model, adam, some);
  // [/transforms-compile]
  CHECK(loss_on(samples)(model).item() < before);
  CHECK(step.replay_count() == 9);
}

TEST_CASE("transforms: each sample's gradient is clipped") {
  const Classifier model;
  const Samples samples = make_samples(8);
  // [transforms-vmap]
  const auto clipped = [&](const Tensor<float, Shape<2>>& point,
                           const Tensor<std::int64_t, Shape<>>& label) {
    const auto loss = [&](const Classifier& m) {
      return sparse_softmax_cross_entropy(m.output(relu(m.hidden(point))), label);
    };
    const auto slope = ravel(grad(loss, model));  // Shape<dynamic>
    return slope / maximum(sqrt(sum(square(slope))), 1);
  };
  const auto each = vmap(clipped)(samples.points, samples.labels);  // Shape<batch, dynamic>
  const Classifier gradient = unravel(mean<0>(each), model);
  // [/transforms-vmap]
  check_close(each[3], doubles(clipped(samples.points[3], samples.labels[3])));
  CHECK(optim::global_norm(gradient) <= 1);
}

}  // namespace
}  // namespace manual::transforms_page
