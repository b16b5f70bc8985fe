#pragma once

// The timing rule on a GPU, as in peers/gpu_peer.py, and the command line of its programs.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <functional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "timing.hpp"

namespace bench {

/// `step` queues work, and `finish` waits for it.
struct Queued {
  Step step;
  Step finish;
  /// Throws if one more step gives a result that is not finite.
  Step check = [] {};
};

/// The median over 7 rounds of the mean time of one step, after a warm-up. A round has enough steps
/// to last 0.05 s, and starts and ends with an idle GPU.
inline double median_microseconds(const Queued& work) {
  const auto mean = [&](int count) {
    using Clock = std::chrono::steady_clock;
    work.finish();
    const auto start = Clock::now();
    for (int i = 0; i < count; ++i) work.step();
    work.finish();
    return std::chrono::duration<double, std::micro>(Clock::now() - start).count() / count;
  };
  mean(3);
  int count = 1;
  while (mean(count) * count < 50'000) count *= 2;
  std::vector<double> means(7);
  for (double& each : means) each = mean(count);
  return median(means);
}

struct GpuWorkload {
  std::string_view name;
  std::string_view program;
  std::function<Queued(bool is_small)> make;
};

/// A program's `main`: prints `workload, program, microseconds` for those that it names, or for
/// all. One that fails does not stop the others. With `--once`, it times one step at small sizes.
inline int run_on_gpu(int argc, char** argv, std::vector<GpuWorkload> (*list)()) try {
  const std::vector<GpuWorkload> workloads = list();
  std::vector<std::string_view> chosen(argv + 1, argv + argc);
  const bool is_once = std::erase(chosen, "--once") > 0;
  for (const std::string_view name : chosen) {
    if (std::ranges::count(workloads, name, &GpuWorkload::name) == 0)
      throw std::runtime_error(fmt::format("there is no workload '{}'", name));
  }
  int status = 0;
  for (const auto& [name, program, make] : workloads) {
    if (!chosen.empty() && std::ranges::count(chosen, name) == 0) continue;
    try {
      const Queued work = make(is_once);
      const auto whole_step = [&] {
        work.step();
        work.finish();
      };
      const double time = is_once ? mean_microseconds(whole_step, 1) : median_microseconds(work);
      work.check();
      fmt::print("{}\t{}\t{:.3f}\n", name, program, time);
      std::fflush(stdout);
    } catch (const std::exception& error) {
      fmt::print(stderr, "error: {} by {}: {}\n", name, program, error.what());
      status = 1;
    }
  }
  return status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}

}  // namespace bench
