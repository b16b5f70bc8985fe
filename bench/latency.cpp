// Times single calls of policy_infer in an arena, and prints their percentiles in microseconds.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <vector>

#include "workloads.hpp"

using namespace bench;

namespace {

void report(const char* name, const auto& call) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times(5'000'000);
  for (double& time : times) {
    const auto start = Clock::now();
    call();
    time = std::chrono::duration<double, std::micro>(Clock::now() - start).count();
  }
  std::ranges::sort(times);
  const auto at = [&](double share) {
    return times[static_cast<std::size_t>(share * static_cast<double>(times.size() - 1))];
  };
  fmt::print("{:14}{:9.2f}{:9.2f}{:9.2f}{:9.2f}{:9.2f}\n", name, at(0.5), at(0.99), at(0.999),
             at(0.9999), at(1));
}

}  // namespace

int main() try {
  std::vector<std::byte> memory(1 << 16);
  Arena arena(memory);
  const Policy<Cpu> policy({});
  const auto x = random_normal<float, Rows>(1, 16);
  fmt::print("{:14}{:>9}{:>9}{:>9}{:>9}{:>9}\n", "", "median", "99%", "99.9%", "99.99%", "most");
  report("policy_infer", [&] { arena.run([&] { check_first(policy(x)); }); });
  report("the clock", [] {});
  fmt::print("The arena needs {} bytes.\n", arena.peak_size());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
