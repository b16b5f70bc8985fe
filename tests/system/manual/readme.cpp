// [readme]
#include <tfdsl/tfdsl.hpp>
using namespace tfdsl;
// [/readme]

#include "surroundings.hpp"

namespace manual::readme_page {
namespace {

// clang-format off
// [readme]
inline constexpr struct Batch : NamedDim {} batch;  // sized at run time, checked by name
// clang-format on

struct Classifier {
  nn::Dense<float, 784, 500> hidden;
  nn::Dense<float, 500, 10> output;
  TFDSL_FIELDS(Classifier, hidden, output);

  auto operator()(const Tensor<float, Shape<batch, 784>>& images) const {
    return output(relu(hidden(images)));  // Tensor<float, Shape<batch, 10>>
  }
};
// [/readme]

// [readme-train]
struct Samples {
  Tensor<float, Shape<batch, 784>> images;
  Tensor<std::int64_t, Shape<batch>> labels;
  TFDSL_FIELDS(Samples, images, labels);
};

Classifier train(const Samples& samples) {
  Classifier model;
  optim::Adam<float> adam{{.learning_rate = 1e-3F}};  // optim::Adam<bool> does not compile
  for (const auto& step : data::shuffled_batches(samples, 100)) {
    const auto loss = [&](const Classifier& m) {
      return mean(sparse_softmax_cross_entropy(m(step.images), step.labels));
    };
    fmt::print("{}\n", minimize_with(adam, loss, model).item());
  }
  return model;
}
// [/readme-train]

TEST_CASE("readme: the classifier learns") {
  const Printed printed;
  const Samples samples{ones<float, Shape<batch, 784>>(500),
                        fill<std::int64_t, Shape<batch>>(7, 500)};
  CHECK(accuracy(train(samples)(samples.images), samples.labels).item() == 1);
  CHECK(std::ranges::count(printed.finish(), '\n') == 5);
}

}  // namespace
}  // namespace manual::readme_page
