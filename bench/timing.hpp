#pragma once

// The timing rule of every benchmark, as in peers/timing.py.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tfdsl/backend/cpu/threads.hpp>
#include <thread>
#include <vector>

namespace bench {

using Step = std::function<void()>;

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The mean time of the steps that fill a spell.
inline double mean_microseconds(const Step& step, double spell) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  std::chrono::duration<double, std::micro> elapsed{};
  int count = 0;
  for (; elapsed.count() < spell; elapsed = Clock::now() - start, ++count) step();
  return elapsed.count() / count;
}

/// The median over 7 rounds of 0.15 s of the mean time of one step, after a warm-up.
inline double median_microseconds(const Step& step) {
  for (int i = 0; i < 3; ++i) step();
  std::vector<double> means(7);
  for (double& mean : means) mean = mean_microseconds(step, 150'000);
  return median(means);
}

/// Reading a result keeps the compiler from dropping the work.
inline void check_finite(float value) {
  if (!std::isfinite(value)) throw std::runtime_error("a result is not finite");
}

/// How a sweep departs from a workload's sizes.
struct Scale {
  double sizes = 1;
  std::int64_t batches = 1;

  /// A size that is changed is the nearest odd one.
  std::int64_t operator()(int usual) const {
    return sizes == 1 ? usual : static_cast<std::int64_t>(usual * sizes) | 1;
  }
  [[nodiscard]] std::int64_t batch(int usual) const { return batches * (*this)(usual); }
};

struct Task {
  Step step;
  /// The multiply-adds of its products.
  std::int64_t work = 0;
  /// The time is given for each of these, such as the tokens of a step.
  int items = 1;
};

struct Workload {
  std::string_view name;
  std::function<Task(Scale)> make;
};

/// The first of `callers` threads, which each run a task of their own.
inline double time_among(int callers, const std::function<Task()>& make, const Step& step) {
  std::vector<std::jthread> others;
  for (int i = 1; i < callers; ++i) {
    others.emplace_back([own = make().step](const std::stop_token& token) {
      while (!token.stop_requested()) own();
    });
  }
  return median_microseconds(step);
}

/// The rate of `varied` on `threads` over that of `usual` on all. They take short turns, so that
/// the machine's changes of speed meet both, and each turn first lets sleeping threads wake.
inline double relative_rate(const Task& usual, const Task& varied, int threads, int turns) {
  const int all = tfdsl::thread_count();
  const auto rate = [&](const Task& task, int count) {
    tfdsl::set_thread_count(count);
    mean_microseconds(task.step, threads == all ? 1 : 50'000);
    return static_cast<double>(task.work) / mean_microseconds(task.step, 20'000);
  };
  std::vector<double> ratios(static_cast<std::size_t>(turns));
  for (double& ratio : ratios) {
    ratio = rate(varied, threads);
    ratio /= rate(usual, all);
  }
  return median(ratios);
}

/// A program's `main`: prints `workload, tfdsl, microseconds, work` for those that it names, or for
/// all. With `--steps`, it only takes that many. With `--turns`, it prints only the relative rate,
/// and with `--list` only the names.
inline int run(int argc, char** argv, std::vector<Workload> (*list)()) try {
  const std::vector<Workload> workloads = list();
  if (argc == 2 && argv[1] == std::string_view("--list")) {
    for (const Workload& workload : workloads) fmt::print("{}\n", workload.name);
    return 0;
  }
  std::map<std::string_view, double> options{
      {"--sizes", 1},   {"--batches", 1}, {"--threads", tfdsl::thread_count()},
      {"--callers", 1}, {"--steps", 0},   {"--turns", 0}};
  std::vector<std::string_view> chosen;
  for (char** word = argv + 1; word != argv + argc; ++word) {
    if (options.contains(*word) && word[1] != nullptr) {
      options[*word] = std::stod(word[1]);
      ++word;
    } else if (std::ranges::count(workloads, chosen.emplace_back(*word), &Workload::name) == 0) {
      throw std::runtime_error(fmt::format("there is no workload '{}'", *word));
    }
  }
  const auto count = [&](std::string_view name) { return static_cast<int>(options[name]); };
  for (const Workload& workload : workloads) {
    if (!chosen.empty() && std::ranges::count(chosen, workload.name) == 0) continue;
    const auto make = [&] { return workload.make({options["--sizes"], count("--batches")}); };
    const Task task = make();
    if (const int turns = count("--turns"); turns > 0) {
      fmt::print("{:.3f}\n", relative_rate(workload.make({}), task, count("--threads"), turns));
      continue;
    }
    tfdsl::set_thread_count(count("--threads"));
    for (int left = count("--steps"); left > 0; --left) task.step();
    const double time =
        count("--steps") > 0 ? NAN : time_among(count("--callers"), make, task.step);
    fmt::print("{}\ttfdsl\t{:.3f}\t{}\n", workload.name, time / task.items, task.work);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}

}  // namespace bench
