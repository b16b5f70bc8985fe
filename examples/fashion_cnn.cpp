// Trains a convolutional network on Fashion-MNIST.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <string>
#include <string_view>
#include <tfdsl/data.hpp>

#include "device.hpp"
#include "fashion.hpp"
#include "journal.hpp"
#include "terminal.hpp"

using namespace tfdsl;
using namespace fashion;

namespace {

constexpr Window same{.padding = Padding::same};

template <class Device>
struct Network {
  nn::Conv2d<float, 1, 32, 3, same, Device> conv1;
  nn::Conv2d<float, 32, 64, 3, same, Device> conv2;
  nn::Dense<float, 7 * 7 * 64, 128, Device> hidden;
  nn::Dense<float, 128, 10, Device> output;
  nn::Dropout dropout{0.25};
  TFDSL_FIELDS(Network, conv1, conv2, hidden, output, dropout);

  auto operator()(const Images<Device>& images, Mode mode) const {
    const auto coarse = max_pool<2>(relu(conv1(reshape<Shape<batch, 28, 28, 1>>(images))));
    const auto features = reshape<Shape<batch, 7 * 7 * 64>>(max_pool<2>(relu(conv2(coarse))));
    return output(relu(hidden(dropout(features, mode))));
  }
};

constexpr std::string_view usage = R"(usage: fashion_cnn [OPTION...]
Trains a network of two convolutions on Fashion-MNIST, and tests it.

  --data DIR         the folder of the four IDX files, plain or gzip
                     (default: where Debian's dataset-fashion-mnist puts them)
  --epochs N         passes over the training set (default: 6)
)";

template <class Device>
auto predict(const Network<Device>& model, const Samples<Device>& samples) {
  Tensor<float, Shape<batch, 10>, Device> logits;
  for (const auto& images : data::batches(samples.images, 100))
    append(logits, model(images, Mode::evaluation));
  return logits;
}

template <class Device>
void train(Network<Device>& model, const Samples<Device>& samples, const Samples<Device>& test,
           const Arguments& arguments) {
  const int epochs = arguments.count("--epochs", 6);
  const auto batches_of = [&](std::int64_t epoch) {
    return data::shuffled_batches(samples, 64, Generator(42).fold_in(epoch));
  };
  const Index steps = batches_of(0).size();
  optim::Adam<float> adam{{.learning_rate = 2e-3F}};
  adam.schedule = optim::schedules::cosine(epochs * steps);
  data::Position position;
  std::int64_t step = 0;
  const Journal journal(
      arguments, io::Checkpoint(model, {{"adam", adam}, {"position", position}, {"step", step}}),
      step);

  while (position.epoch < epochs) {
    const std::string label = fmt::format("epoch {}/{}", position.epoch + 1, epochs);
    for (const Samples<Device>& some : batches_of(position.epoch) | data::track(position)) {
      const auto loss = [&](const Network<Device>& m) {
        return cross_entropy(m(some.images, Mode::training), some.labels);
      };
      const float value = minimize_with(adam, loss, model).item();
      if (++step % 10 == 0 && journal.log) journal.log->scalar("loss", value, step);
      terminal::progress(label, position.step, steps + 1, fmt::format("loss {:.4f}", value));
    }
    const auto score = accuracy(predict(model, test), test.labels);
    terminal::progress(label, 1, 1, fmt::format("test accuracy {:.4f}", score));
    if (journal.log) journal.log->scalar("test accuracy", score.item(), step);
    journal.save();
  }
}

template <class Device>
void run(const Arguments& arguments) {
  const std::string folder = arguments.text("--data").value_or(usual_folder);
  const auto training = to<Device>(load(folder, "train"));
  const auto test = to<Device>(load(folder, "t10k"));

  set_seed(42);
  Network<Device> model;
  summary(model);
  const auto start = std::chrono::steady_clock::now();
  train(model, training, test, arguments);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  const auto logits = predict(model, test);
  const auto guesses = unstack(confusion_matrix(logits, test.labels));
  for (std::size_t i = 0; i < guesses.size(); ++i)
    fmt::print("{:>10} taken for {:4}\n", class_names[i], guesses[i]);
  fmt::print("trained in {:.1f} s on {}\n", elapsed.count(), device::describe(Device{}));
  fmt::print("test accuracy: {:.4f}\n", accuracy(logits, test.labels));
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(argc, argv,
                            {"--data DIR", "--epochs N", "--logdir DIR", "--checkpoint FILE",
                             "--resume", "--precision NAME", "--device NAME"});
  if (arguments.has("--help")) {
    fmt::print("{}{}{}{}", usage, Journal::usage, device::precision_usage, device::usage);
    return 0;
  }
  device::dispatch(arguments, [&]<class Device>(Device) { run<Device>(arguments); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
