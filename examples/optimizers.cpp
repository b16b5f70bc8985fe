// Races the optimizers on one problem, a small network that learns a ripple, and draws their
// losses.

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <string>
#include <string_view>
#include <tfdsl/io/tensorboard.hpp>
#include <tfdsl/tfdsl.hpp>
#include <vector>

#include "chart.hpp"
#include "device.hpp"

using namespace tfdsl;

namespace {

constexpr std::string_view usage = R"(usage: optimizers [FILE.svg] [OPTION...]
Races the optimizers, and draws their losses into FILE or optimizers.svg.

  --steps N          for each optimizer (default: 600)
  --logdir DIR       also write each as a run for `tensorboard --logdir DIR`
)";

template <class Device>
struct Network {
  nn::Dense<float, 2, 32, Device> first;
  nn::Dense<float, 32, 32, Device> second;
  nn::Dense<float, 32, 1, Device> head;
  TFDSL_FIELDS(Network, first, second, head);

  auto operator()(const Tensor<float, Shape<256, 2>, Device>& x) const {
    return head(tanh(second(tanh(first(x)))));
  }
};

template <class Device>
class Race {
 public:
  explicit Race(int steps) : steps_(steps) {}

  void run(std::string name, auto optimizer) {
    const int early = steps_ / 30;
    optimizer.schedule =
        optim::schedules::warm_up(early, optim::schedules::cosine(steps_ - early, 0.01));
    Network<Device> network = start_;
    std::vector<double> losses(static_cast<std::size_t>(steps_));
    for (double& value : losses) {
      value = minimize_with(
                  optimizer, [this](const Network<Device>& m) { return loss(m); }, network)
                  .item();
    }
    finish(std::move(name), std::move(losses));
  }

  /// L-BFGS calls the loss itself, sometimes more than once for a step. Each call counts here.
  void run_lbfgs() {
    Network<Device> network = start_;
    std::vector<double> losses;
    const auto recorded = [&](const Network<Device>& m) {
      auto value = loss(m);
      losses.push_back(losses.empty() ? value.item()
                                      : std::min<double>(value.item(), losses.back()));
      return value;
    };
    optim::lbfgs(recorded, network, {.max_iterations = steps_});
    losses.resize(static_cast<std::size_t>(steps_), losses.back());
    finish("L-BFGS", std::move(losses));
  }

  std::vector<chart::Curve> curves;

 private:
  [[nodiscard]] Tensor<float, Shape<>, Device> loss(const Network<Device>& m) const {
    return mean_squared_error(m(points_), heights_);
  }

  void finish(std::string name, std::vector<double> losses) {
    fmt::print("{:<16}{:.2e}\n", name, losses.back());
    curves.push_back({std::move(name), std::move(losses)});
  }

  int steps_;
  Tensor<float, Shape<256, 2>, Device> points_ =
      4 * random_uniform<float, Shape<256, 2>, Device>() - 2;
  Tensor<float, Shape<256, 1>, Device> heights_ = cos(sum<1>(square(points_), keep_dims));
  Network<Device> start_;
};

template <class Device>
std::vector<chart::Curve> race_all(int steps) {
  set_seed(42);
  Race<Device> race(steps);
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
  return race.curves;
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(argc, argv, {"FILE", "--steps N", "--logdir DIR", "--device NAME"});
  if (arguments.has("--help")) {
    fmt::print("{}{}", usage, device::usage);
    return 0;
  }

  std::vector<chart::Curve> curves;
  device::dispatch(arguments, [&]<class Device>(Device) {
    curves = race_all<Device>(arguments.count("--steps", 600, 1 << 20));
  });

  if (const auto folder = arguments.text("--logdir")) {
    for (const auto& [name, losses] : curves) {
      const io::SummaryWriter log(std::filesystem::path(*folder) / name);
      for (int step = 0; const double loss : losses) log.scalar("loss", loss, step++);
    }
  }
  const std::string path = arguments.text("FILE").value_or("optimizers.svg");
  chart::write(path, chart::draw(curves, "Evaluations of the gradient", "Mean squared error"));
  fmt::print("wrote {}\n", path);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
