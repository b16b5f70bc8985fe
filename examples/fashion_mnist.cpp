// Trains a 784-500-10 classifier on Fashion-MNIST.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <numbers>
#include <string>
#include <string_view>
#include <tfdsl/io.hpp>

#include "device.hpp"
#include "fashion.hpp"
#include "journal.hpp"
#include "terminal.hpp"

using namespace tfdsl;
using namespace fashion;

namespace {

template <class Device>
struct Classifier {
  nn::Dense<float, 784, 500, Device> hidden;
  nn::Dense<float, 500, 10, Device> output;
  TFDSL_FIELDS(Classifier, hidden, output);

  auto operator()(const Images<Device>& images) const { return output(relu(hidden(images))); }
};

constexpr std::string_view usage = R"(usage: fashion_mnist [OPTION...]
Trains a classifier with one hidden layer on Fashion-MNIST, and tests it.

  --data DIR         the folder of the four IDX files, plain or gzip
                     (default: where Debian's dataset-fashion-mnist puts them)
  --epochs N         passes over the training set (default: 10)
  --export FILE      write the trained model as a TensorFlow GraphDef
  --logits FILE      write its logits for the test set as .npy
)";

void log_epoch(const io::SummaryWriter& log, const Classifier<Cpu>& model, const Samples<Cpu>& test,
               std::int64_t step) {
  log.scalar("test accuracy", accuracy(model(test.images), test.labels), step);
  for_each_field(
      [&](const Field& field, const auto& tensor) { log.histogram(field.path(), tensor, step); },
      model);
  log.images("hidden units", reshape<Shape<500, 28, 28, 1>>(transpose(model.hidden.weight)), step);
}

template <class Device>
Classifier<Device> train(const Samples<Device>& samples, const Samples<Cpu>& test,
                         const Arguments& arguments) {
  const int epochs = arguments.count("--epochs", 10);
  Classifier<Device> model;
  optim::Adam<float> adam;
  data::Position position;
  std::int64_t step = 0;
  const Journal journal(
      arguments, io::Checkpoint(model, {{"adam", adam}, {"position", position}, {"step", step}}),
      step);
  if (journal.log) {
    journal.log->graph(io::export_graph(to<Cpu>(model), test.images));
    journal.log->text("settings",
                      fmt::format("{} epochs of {} samples", epochs, samples.labels.size()),
                      step + 1);
  }

  while (position.epoch < epochs) {
    // The rate falls along half a cosine wave.
    const float angle =
        std::numbers::pi_v<float> * static_cast<float>(position.epoch) / static_cast<float>(epochs);
    adam.config.learning_rate = 1e-3F * (1 + std::cos(angle)) / 2;

    const auto batches =
        data::shuffled_batches(samples, 100, Generator(42).fold_in(position.epoch));
    float total = 0;
    float count = 0;
    for (const Samples<Device>& some : batches | data::track(position)) {
      const auto loss = [&](const Classifier<Device>& m) {
        return cross_entropy(m(some.images), some.labels);
      };
      const float value = minimize_with(adam, loss, model).item();
      total += value;
      ++count;
      if (++step % 20 != 0 && position.step != batches.size()) continue;
      terminal::progress(fmt::format("epoch {:2}/{}", position.epoch + 1, epochs), position.step,
                         batches.size(), fmt::format("loss {:.4f}", total / count));
      if (journal.log) journal.log->scalar("loss", value, step);
      if (step % 500 == 0) journal.save();
    }
    if (journal.log) log_epoch(*journal.log, to<Cpu>(model), test, step);
    journal.save();
  }
  return model;
}

void draw(const Samples<Cpu>& samples, const Tensor<float, Shape<batch, 10>>& probabilities,
          Index i) {
  const auto name = [](Index label) { return class_names.at(static_cast<std::size_t>(label)); };
  const Index guess = argmax(probabilities).at(i);
  for (int row = 0; row < 28; row += 2) {
    for (int pixel = 28 * row; pixel < 28 * (row + 1); ++pixel) {
      fmt::print("{}",
                 terminal::cell(samples.images.at(i, pixel), samples.images.at(i, pixel + 28)));
    }
    if (row == 12) {
      fmt::print("  predicted: {} ({:.0f}%)", name(guess), 100 * probabilities.at(i, guess));
    }
    if (row == 14) fmt::print("  label:     {}", name(samples.labels.at(i)));
    fmt::print("\n");
  }
}

template <class Device>
void run(const Arguments& arguments) {
  check_apart(
      {arguments.text("--checkpoint"), arguments.text("--export"), arguments.text("--logits")});
  const std::string folder = arguments.text("--data").value_or(usual_folder);
  const auto training = to<Device>(load(folder, "train"));
  const auto test = load(folder, "t10k");

  set_seed(42);
  const auto start = std::chrono::steady_clock::now();
  const auto model = train(training, test, arguments);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  if (const auto path = arguments.text("--export")) {
    io::save_proto(*path, io::export_graph(to<Cpu>(model), test.images));
  }
  const auto logits = to<Cpu>(model(to<Device>(test.images)));
  if (const auto path = arguments.text("--logits")) io::save_npy(*path, logits);

  const auto probabilities = softmax(logits);
  for (Index i = 0; i < std::min<Index>(3, test.labels.size()); ++i) draw(test, probabilities, i);
  fmt::print("trained in {:.1f} s on {}\n", elapsed.count(), device::describe(Device{}));
  fmt::print("test accuracy: {:.4f}\n", accuracy(logits, test.labels));
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(argc, argv,
                            {"--data DIR", "--epochs N", "--export FILE", "--logits FILE",
                             "--logdir DIR", "--checkpoint FILE", "--resume", "--device NAME"});
  if (arguments.has("--help")) {
    fmt::print("{}{}{}", usage, Journal::usage, device::usage);
    return 0;
  }
  device::dispatch(arguments, [&]<class Device>(Device) { run<Device>(arguments); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
