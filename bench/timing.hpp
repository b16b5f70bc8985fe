#pragma once

// The timing rule of every benchmark, as in peers/timing.py.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace bench {

using Step = std::function<void()>;

/// The median over 7 rounds of 0.15 s of the mean time of one step, after a warm-up.
inline double median_microseconds(const Step& step) {
  using Clock = std::chrono::steady_clock;
  for (int i = 0; i < 3; ++i) step();
  std::vector<double> means;
  for (int round = 0; round < 7; ++round) {
    const auto start = Clock::now();
    std::chrono::duration<double, std::micro> elapsed{};
    int count = 0;
    for (; elapsed.count() < 150'000; elapsed = Clock::now() - start, ++count) step();
    means.push_back(elapsed.count() / count);
  }
  std::ranges::sort(means);
  return means[means.size() / 2];
}

/// Reading a result keeps the compiler from dropping the work.
inline void check_finite(float value) {
  if (!std::isfinite(value)) throw std::runtime_error("a result is not finite");
}

struct Workload {
  std::string_view name;
  std::function<Step()> make;
};

/// A program's `main`: prints `workload, tfdsl, microseconds` for those that it names, or for all.
inline int run(int argc, char** argv, std::vector<Workload> (*list)()) try {
  const std::vector<Workload> workloads = list();
  const std::vector<std::string_view> chosen(argv + 1, argv + argc);
  for (const std::string_view name : chosen) {
    if (std::ranges::count(workloads, name, &Workload::name) == 0) {
      throw std::runtime_error(fmt::format("there is no workload '{}'", name));
    }
  }
  for (const auto& [name, make] : workloads) {
    if (!chosen.empty() && std::ranges::count(chosen, name) == 0) continue;
    fmt::print("{}\ttfdsl\t{:.3f}\n", name, median_microseconds(make()));
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}

}  // namespace bench
