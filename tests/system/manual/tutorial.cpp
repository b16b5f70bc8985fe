// [tutorial-includes]
#include <tfdsl/io.hpp>  // only for files
#include <tfdsl/tfdsl.hpp>

using namespace tfdsl;
// [/tutorial-includes]

#include "classifier.hpp"
#include "surroundings.hpp"

namespace manual::tutorial_page {
namespace {

TEST_CASE("tutorial: tensors and a gradient") {
  const Printed printed;
  // [tutorial-tensors]
  const auto a = constant<float, Shape<2, 3>>({1, 2, 3, 4, 5, 6});
  const auto b = matmul(a, transpose(a));  // Tensor<float, Shape<2, 2>>
  fmt::print("{:.1f}\n", 0.5F * b);        // [[7.0, 16.0], [16.0, 38.5]]
  fmt::print("{:.1f}\n", sum<1>(a));       // [6.0, 15.0]
  fmt::print("{:.1f}\n", mean(a).item());  // 3.5, a plain float
  // [/tutorial-tensors]
  // [tutorial-grad]
  const auto energy = [](const auto& x) { return sum(square(x)); };
  fmt::print("{:.0f}\n", grad(energy, a));  // [[2, 4, 6], [8, 10, 12]]
  // [/tutorial-grad]
  CHECK(printed.finish() ==
        "[[7.0, 16.0], [16.0, 38.5]]\n[6.0, 15.0]\n3.5\n[[2, 4, 6], [8, 10, 12]]\n");
  CHECK(has_type<Floats<2, 2>>(b));
}

TEST_CASE("tutorial: a model is trained, saved and loaded") {
  const InScratchFolder folder;
  const Printed printed;
  // [tutorial-training]
  set_seed(42);
  const Samples samples = make_samples(1000);
  Classifier model;
  optim::Adam<float> adam{{.learning_rate = 0.02F}};

  for (int epoch = 0; epoch < 20; ++epoch) {
    for (const Samples& some : data::shuffled_batches(samples, 100)) {
      const auto loss = [&](const Classifier& m) {
        return mean(sparse_softmax_cross_entropy(m(some.points), some.labels));
      };
      minimize_with(adam, loss, model);
    }
  }

  const Samples test = make_samples(200);
  fmt::print("{:.2f}\n", accuracy(model(test.points), test.labels));  // above 0.95
  // [/tutorial-training]
  // [tutorial-saving]
  io::save("circle.safetensors", model);

  Classifier loaded;
  io::load("circle.safetensors", loaded);
  const auto points = constant<float, Shape<batch, 2>>(std::vector<float>{0, 0, 2, 2});
  fmt::print("{}\n", argmax(loaded(points)));  // [1, 0]: inside, and outside
  // [/tutorial-saving]
  const std::string output = printed.finish();
  CHECK(std::stof(output) > 0.95F);
  CHECK(output.ends_with("\n[1, 0]\n"));
  CHECK(same_weights(loaded, model));
}

}  // namespace
}  // namespace manual::tutorial_page
