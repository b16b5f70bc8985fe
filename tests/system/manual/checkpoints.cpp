#include <tfdsl/data.hpp>
#include <tfdsl/io.hpp>

#include "classifier.hpp"
#include "surroundings.hpp"

namespace manual::checkpoints_page {
namespace {

TEST_CASE("checkpoints: saving and loading") {
  const InScratchFolder folder;
  const Classifier model;
  // [checkpoints-saving]
  io::save("model.safetensors", model);

  Classifier loaded;
  io::load("model.safetensors", loaded);  // or from a span or a vector of bytes
  // [/checkpoints-saving]
  CHECK(same_weights(loaded, model));
}

TEST_CASE("checkpoints: weights from PyTorch") {
  const InScratchFolder folder;
  const Classifier net;
  io::save("net.safetensors", io::NamedTensors{{"fc1.weight", transpose(net.hidden.weight)},
                                               {"fc1.bias", net.hidden.bias},
                                               {"fc2.weight", transpose(net.output.weight)},
                                               {"fc2.bias", net.output.bias}});
  Classifier model;
  // [checkpoints-pytorch]
  // In Python: safetensors.torch.save_file(net.state_dict(), "net.safetensors")
  io::load("net.safetensors", model,
           {.rename = {{"hidden", "fc1"}, {"output", "fc2"}}, .layout = io::KernelLayout::pytorch});
  // [/checkpoints-pytorch]
  CHECK(same_weights(model, net));
}

// [checkpoints-kernel]
struct Filter {
  Tensor<float, Shape<3, 3, 16, 32>> weight;
  TFDSL_FIELDS(Filter, weight);
  static constexpr std::array kernel_fields{"weight"};
};
// [/checkpoints-kernel]

TEST_CASE("checkpoints: a kernel of one's own") {
  const auto bytes = io::to_safetensors(Filter(), {.layout = io::KernelLayout::pytorch});
  CHECK_NOTHROW(io::load_safetensors(bytes).tensors.at("weight").as<Floats<32, 16, 3, 3>>());
}

Classifier train(const Samples& samples, const std::filesystem::path& path, int epochs) {
  // [checkpoints-run]
  Classifier model;
  optim::Adam<float> adam;
  data::Position position;
  const io::Checkpoint run(model, {{"adam", adam}, {"position", position}});
  if (std::filesystem::exists(path)) io::load(path, run);

  while (position.epoch < epochs) {
    Generator key = Generator(42).fold_in(position.epoch);
    for (const Samples& some : data::shuffled_batches(samples, 100, key) | data::track(position)) {
      minimize_with(adam, loss_on(some), model);
      if (position.step % 5 == 0) io::save(path, run);
    }
  }
  // [/checkpoints-run]
  return model;
}

TEST_CASE("checkpoints: a resumed run equals an unbroken one") {
  const InScratchFolder folder;
  const Samples samples = make_samples(700);
  set_seed(1);
  const Classifier unbroken = train(samples, "unbroken.safetensors", 2);
  set_seed(1);
  train(samples, "resumed.safetensors", 1);
  CHECK(same_weights(train(samples, "resumed.safetensors", 2), unbroken));
}

}  // namespace
}  // namespace manual::checkpoints_page
