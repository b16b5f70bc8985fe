// The CPU cost of a program that takes a short step at a steady rate and sleeps in between, on one
// thread and on two. It fails if two cost over twice as much as one.

#include <chrono>
#include <cstdio>
#include <ctime>
#include <exception>
#include <tfdsl/tfdsl.hpp>
#include <thread>
#include <utility>
#include <vector>

#include "timing.hpp"

using namespace bench;
using namespace tfdsl;

namespace {

constexpr double step_microseconds = 200;
constexpr double most_ratio = 2;

/// The process's CPU time over half a second, in percent of one core.
double cost(const Step& step, int hertz, int threads) {
  using Clock = std::chrono::steady_clock;
  set_thread_count(threads);
  const std::clock_t before = std::clock();
  const auto start = Clock::now();
  for (int tick = 1; tick <= hertz / 2; ++tick) {
    step();
    std::this_thread::sleep_until(start + tick * std::chrono::microseconds(1'000'000 / hertz));
  }
  const std::chrono::duration<double> elapsed = Clock::now() - start;
  return 100 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / elapsed.count();
}

/// `op`, repeated until it takes about `step_microseconds` on one thread.
Step filled(const Step& op) {
  set_thread_count(1);
  op();
  const auto start = std::clock();
  for (int i = 0; i < 1000; ++i) op();
  const double each = 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  return [op, count = std::max(std::lround(step_microseconds / each), 1L)] {
    for (long i = 0; i < count; ++i) op();
  };
}

}  // namespace

int main() try {
  const auto matrix = random_normal<float, Shape<128, 128>>();
  const auto row = random_normal<float, Shape<1 << 16>>();
  const auto small = random_normal<float, Shape<1 << 14>>();
  nn::Sequential<nn::Dense<float, 128, 128>, nn::Relu, nn::Dense<float, 128, 128>> model;
  optim::Adam<float> adam;
  const auto loss = [&](const auto& m) { return mean_squared_error(m(matrix), matrix); };
  const std::pair<const char*, Step> ops[] = {
      {"training", [&] { check_finite(minimize_with(adam, loss, model).item()); }},
      {"products", [&] { check_finite(matmul(matrix, matrix).at(0, 0)); }},
      {"additions", [&] { check_finite((row + row).at(0)); }},
      {"mostly serial", [&] {
         for (int i = 0; i < 4; ++i) check_finite(tanh(small).at(0));
         check_finite((row + row).at(0));
       }}};

  int status = 0;
  fmt::print("{:14}{:>6}{:>12}{:>13}{:>7}\n", "step", "Hz", "one thread", "two threads", "ratio");
  for (const auto& [name, op] : ops) {
    const Step step = filled(op);
    for (const int hertz : {100, 1000}) {
      std::vector<double> one(5);
      std::vector<double> two(5);
      for (std::size_t round = 0; round < one.size(); ++round) {
        one[round] = cost(step, hertz, 1);
        two[round] = cost(step, hertz, 2);
      }
      const double ratio = median(two) / median(one);
      fmt::print("{:14}{:6}{:11.1f}%{:12.1f}%{:7.2f}{}\n", name, hertz, median(one), median(two),
                 ratio, ratio > most_ratio ? "  missed" : "");
      if (ratio > most_ratio) status = 1;
    }
  }
  return status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
