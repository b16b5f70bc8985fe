// Steers a simulated car among obstacles by model-predictive control. Fifty times a second it
// improves a plan by gradients through the car's dynamics, and acts on the plan's first move.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/graph.hpp>
#include <thread>
#include <vector>

#include "device.hpp"
#include "path_chart.hpp"

using namespace tfdsl;

namespace {

constexpr std::string_view usage = R"(usage: robot [OPTION...]
Drives a simulated car to three goals in turn, around obstacles and against a wind that it does not know of.

  --plot FILE        where to draw its path, as SVG (default: robot.svg)
  --ticks N          the most to run, at 50 a second (default: 1500)
  --iterations N     of the plan, in each tick (default: 10)
  --fast             do not wait for the clock
)";

constexpr double tick = 0.02;
/// The plan has this many moves, each this many seconds long.
constexpr int horizon = 25;
constexpr double stride = 0.1;

/// In metres.
constexpr chart::Disc obstacles[]{{2.5, 0.8, 0.9}, {5, 3.2, 1}, {7.5, 1.2, 0.7}, {3, 5, 0.8}};
constexpr chart::Disc goals[]{{9, 3, 0.3}, {5.5, 6, 0.3}, {0.5, 4, 0.3}};

template <class Device, auto... Dims>
using Numbers = Tensor<double, Shape<Dims...>, Device>;

template <class Device>
struct Car {
  Numbers<Device> x, y, heading, speed;
  TFDSL_FIELDS(Car, x, y, heading, speed);

  /// The bicycle model. `move` is the throttle and the steering, which both saturate.
  [[nodiscard]] Car after(const Numbers<Device, 2>& move, double seconds) const {
    const auto [throttle, steering] = unstack(move / (1 + abs(move)));
    return {x + seconds * speed * cos(heading), y + seconds * speed * sin(heading),
            heading + seconds * 1.5 * speed * steering, speed + seconds * (3 * throttle - speed)};
  }
};

template <class Device>
using Plan = Numbers<Device, horizon, 2>;

template <class Device>
auto cost_of(const Plan<Device>& plan, Car<Device> car, const Numbers<Device, 2>& goal) {
  auto cost = 0.02 * sum(square(plan));
  for (const auto& move : unstack(plan)) {
    car = car.after(move, stride);
    cost += sqrt(0.1 + square(car.x - goal[0]) + square(car.y - goal[1]));
    for (const auto& [x, y, radius] : obstacles) {
      const double margin = radius + 0.3;
      cost += 20 * square(relu(margin * margin - square(car.x - x) - square(car.y - y)));
    }
  }
  return cost;
}

template <class Device>
void run(const Arguments& arguments) {
  using Clock = std::chrono::steady_clock;
  const std::string plot = arguments.text("--plot").value_or("robot.svg");
  if (!plot.ends_with(".svg")) throw std::invalid_argument("the name of the plot must end in .svg");
  const int ticks = arguments.count("--ticks", 1500, 1'000'000);
  const int iterations = arguments.count("--iterations", 10);

  // Its thousands of ops on single numbers are recorded in the first call, and then replayed.
  const auto improve = compile([](Plan<Device>& plan, optim::Adam<double>& adam,
                                  const Car<Device>& car, const Numbers<Device, 2>& goal) {
    minimize_with(adam, [&](const Plan<Device>& own) { return cost_of(own, car, goal); }, plan);
  });
  optim::Adam<double> adam{{.learning_rate = 0.05}};
  Plan<Device> plan;
  Car<Device> car;
  std::vector<chart::Disc> path;
  std::vector<double> microseconds;
  std::size_t reached = 0;
  for (auto next = Clock::now(); reached < std::size(goals) && std::ssize(path) < ticks;) {
    const auto start = Clock::now();
    const auto [x, y, radius] = goals[reached];
    const auto goal = to<Device>(constant<double, Shape<2>>({x, y}));
    for (int i = 0; i < iterations; ++i) improve(plan, adam, car, goal);
    microseconds.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());

    car = car.after(plan[0], tick);
    car.y += tick * 0.15;  // The wind.
    path.push_back({car.x.item(), car.y.item()});
    if (std::hypot(path.back().x - x, path.back().y - y) < radius)
      fmt::print("goal {} after {:.1f} s\n", ++reached, tick * static_cast<double>(path.size()));
    next += std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(tick));
    if (!arguments.has("--fast")) std::this_thread::sleep_until(next);
  }

  std::ranges::sort(microseconds);
  fmt::print(
      "reached {} of {} goals\nplanning took {:.0f} microseconds a tick, and at most {:.0f}\n",
      reached, std::size(goals), microseconds[microseconds.size() / 2], microseconds.back());
  chart::write(plot, chart::draw_path(path, obstacles, goals));
  fmt::print("wrote {}\n", plot);
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(
      argc, argv, {"--plot FILE", "--ticks N", "--iterations N", "--fast", "--device NAME"});
  if (arguments.has("--help")) {
    fmt::print("{}{}", usage, device::usage);
    return 0;
  }
  device::dispatch(arguments, [&]<class Device>(Device) { run<Device>(arguments); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
