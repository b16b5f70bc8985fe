// Prints the microseconds of a process's first recording of the ODE's gradient, of a later one, and
// of an eager step. Its argument is the count of Runge-Kutta steps, of 57 ops each.

#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>
#include <tfdsl/graph.hpp>
#include <vector>

#include "populations.hpp"
#include "timing.hpp"

using namespace bench;

int main(int argc, char** argv) try {
  const Index steps = argc > 1 ? std::stoll(argv[1]) : 300;
  const Populations start = populations();
  const auto slopes = [](const Populations& at, Index count) {
    return grad([&](const Populations& p) { return straying(p, count); }, at);
  };
  const auto median_of = [](std::size_t count, const Step& step) {
    std::vector<double> times(count);
    std::ranges::generate(times, [&] { return mean_microseconds(step, 1); });
    return median(times);
  };
  const auto record = [&] {
    check_finite(static_cast<float>(compile(slopes)(start, steps).alpha.item()));
  };
  fmt::print("first\ttfdsl\t{:.0f}\n", median_of(1, record));
  fmt::print("later\ttfdsl\t{:.0f}\n", median_of(3, record));
  fmt::print("eager\ttfdsl\t{:.0f}\n", median_of(9, [&] {
               check_finite(static_cast<float>(slopes(start, steps).alpha.item()));
             }));
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
