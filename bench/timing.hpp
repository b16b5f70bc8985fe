#pragma once

// The timing rule of every benchmark, as in peers/timing.py.

#include <algorithm>
#include <chrono>
#include <functional>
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

}  // namespace bench
