// Races the minimizers on one problem, a small network that learns a ripple, and draws their
// losses.

#include <algorithm>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <string>
#include <tfdsl/io/tensorboard.hpp>
#include <tfdsl/tfdsl.hpp>
#include <vector>

#include "arguments.hpp"
#include "chart.hpp"

using namespace tfdsl;

namespace {

constexpr int steps = 600;

struct Network {
  nn::Dense<float, 2, 32> first;
  nn::Dense<float, 32, 32> second;
  nn::Dense<float, 32, 1> head;
  TFDSL_FIELDS(Network, first, second, head);

  auto operator()(const Tensor<float, Shape<256, 2>>& x) const {
    return head(tanh(second(tanh(first(x)))));
  }
};

class Race {
 public:
  void run(std::string name, auto minimizer) {
    minimizer.schedule = optim::schedules::warm_up(20, optim::schedules::cosine(steps - 20, 0.01));
    Network network = start_;
    std::vector<double> losses(steps);
    for (double& value : losses) {
      value =
          minimize_with(minimizer, [this](const Network& m) { return loss(m); }, network).item();
    }
    finish(std::move(name), std::move(losses));
  }

  /// L-BFGS calls the loss itself, sometimes more than once for a step. Each call counts here.
  void run_lbfgs() {
    Network network = start_;
    std::vector<double> losses;
    const auto recorded = [&](const Network& m) {
      const auto value = loss(m);
      losses.push_back(losses.empty() ? value.item()
                                      : std::min<double>(value.item(), losses.back()));
      return value;
    };
    optim::lbfgs(recorded, network, {.max_iterations = steps});
    losses.resize(steps, losses.back());
    finish("L-BFGS", std::move(losses));
  }

  std::vector<chart::Curve> curves;

 private:
  [[nodiscard]] Tensor<float, Shape<>> loss(const Network& m) const {
    return mean_squared_error(m(points_), heights_);
  }

  void finish(std::string name, std::vector<double> losses) {
    fmt::print("{:<16}{:.2e}\n", name, losses.back());
    curves.push_back({std::move(name), std::move(losses)});
  }

  Tensor<float, Shape<256, 2>> points_ = 4 * random_uniform<float, Shape<256, 2>>() - 2;
  Tensor<float, Shape<256, 1>> heights_ = cos(sum<1>(square(points_), keep_dims));
  Network start_;
};

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(argc, argv, {"FILE", "--logdir DIR"});
  if (arguments.has("--help")) {
    fmt::print(
        "usage: optimizers [FILE.svg] [--logdir DIR]\nRaces the minimizers, and draws their losses "
        "into FILE or optimizers.svg.\nWith --logdir, each is also a run for TensorBoard.\n");
    return 0;
  }

  set_seed(42);
  Race race;
  race.run("GradientDescent", optim::GradientDescent<float>{{.learning_rate = 0.1F}});
  race.run("Momentum", optim::Momentum<float>{{.learning_rate = 0.05F, .nesterov = true}});
  race.run("Adadelta", optim::Adadelta<float>{});
  race.run("Adagrad", optim::Adagrad<float>{{.learning_rate = 0.2F}});
  race.run("AmsGrad", optim::AmsGrad<float>{{.learning_rate = 0.02F}});
  race.run("RMSProp", optim::RMSProp<float>{{.learning_rate = 0.01F}});
  race.run("Adam", optim::Adam<float>{{.learning_rate = 0.02F}});
  race.run("AdaMax", optim::AdaMax<float>{{.learning_rate = 0.04F}});
  race.run("PowerSign", optim::PowerSign<float>{{.learning_rate = 0.1F}});
  race.run("Lion", optim::Lion<float>{{.learning_rate = 0.005F}});
  race.run("Lamb", optim::Lamb<float>{{.learning_rate = 0.05F}});
  race.run("Muon", optim::Muon<float>{{.adam_rate_ratio = 0.5F}});
  race.run_lbfgs();

  if (const auto folder = arguments.text("--logdir")) {
    for (const auto& [name, losses] : race.curves) {
      const io::SummaryWriter log(std::filesystem::path(*folder) / name);
      for (int step = 0; const double loss : losses) log.scalar("loss", loss, step++);
    }
  }
  const std::string path = arguments.text("FILE").value_or("optimizers.svg");
  chart::save(path, race.curves, "Evaluations of the gradient", "Mean squared error");
  fmt::print("wrote {}\n", path);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
