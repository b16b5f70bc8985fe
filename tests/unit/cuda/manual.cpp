// The code of docs/gpu.md.

// [gpu-moving]
#include <tfdsl/cuda.hpp>
// [/gpu-moving]

#include "beside.hpp"

namespace gpu_page {
namespace {

// [gpu-moving]
template <class Device = Cpu>
struct Classifier {
  nn::Dense<float, 2, 16, Device> hidden;
  nn::Dense<float, 16, 2, Device> output;
  TFDSL_FIELDS(Classifier, hidden, output);

  auto operator()(const Tensor<float, Shape<batch, 2>, Device>& points) const {
    return output(relu(hidden(points)));
  }
};
// [/gpu-moving]

auto loss_on(const auto& some) {
  return [some](const Classifier<Cuda>& m) { return cross_entropy(m(some.first), some.second); };
}

TEST_CASE("the manual's steps lower the loss") {
  const auto points = random_normal<float, Shape<batch, 2>>(300);
  const auto labels = argmax(points);
  const std::pair samples(points, labels);
  optim::Adam<float> adam{{.learning_rate = 0.02F}};

  // [gpu-moving]
  auto model = to<Cuda>(Classifier<>{});  // Classifier<Cuda>
  const auto x = to<Cuda>(points);
  const auto y = to<Cuda>(labels);
  const auto loss = [&](const auto& m) { return cross_entropy(m(x), y); };
  const float first = minimize_with(adam, loss, model).item();
  // [/gpu-moving]

  // [gpu-graph]
  cuda::Graph graph;
  for (const auto& some : data::shuffled_batches(samples, 100)) {
    const auto on_gpu = to<Cuda>(some);
    graph([&] { minimize_with(adam, loss_on(on_gpu), model); });
  }
  // [/gpu-graph]
  CHECK(graph.launch_count() == 3);
  const float second = loss(model).item();
  CHECK(second < first);

  const Setting kept(detail::gpu::process.precision, cuda::Precision::float32);
  // [gpu-loss-scale]
  cuda::set_precision(cuda::Precision::float16);
  optim::LossScale scale;
  scale.minimize(adam, loss, model);  // in place of minimize_with
  // [/gpu-loss-scale]
  CHECK(loss(model).item() < second);
}

}  // namespace
}  // namespace gpu_page
