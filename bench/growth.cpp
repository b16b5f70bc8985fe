// How the time of a loop under `grad` grows with its length. It fails if ten times the rows take
// over thirty times as long, which leaves room for the caches and none for a quadratic cost.

#include <chrono>
#include <cstdio>
#include <exception>
#include <tfdsl/tfdsl.hpp>
#include <vector>

#include "timing.hpp"

using namespace bench;
using namespace tfdsl;

namespace {

using Row = Tensor<float, Shape<1, 64>>;
using Rows = Tensor<float, Shape<dynamic, 64>>;
constexpr double most_ratio = 30;

Rows appended(const Row& row, int count) {
  Rows rows;
  for (int i = 0; i < count; ++i) append(rows, 2 * row);
  return rows;
}

Rows assigned(const Row& row, int count) {
  Rows rows = zeros<float, Rows::shape_type>(count);
  for (int i = 0; i < count; ++i) assign_slice(rows, i, 2 * row);
  return rows;
}

/// Each row is made from the one before, which `gather` reads.
Rows chained(const Row& row, int count) {
  Rows rows = with_shape<Rows::shape_type>(row);
  for (int i = 0; i < count; ++i) append(rows, tanh(gather(rows, fill<int, Shape<1>>(i)) + row));
  return rows;
}

double milliseconds(Rows (*build)(const Row&, int), int count) {
  const auto loss = [&](const Row& row) { return sum(build(row, count)); };
  std::vector<double> times(9);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    check_finite(grad(loss, ones<float, Row::shape_type>()).at(0, 0));
    time =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  return median(times);
}

}  // namespace

int main() try {
  int status = 0;
  fmt::print("{:20}{:>12}{:>13}{:>7}\n", "ms for", "1,000 rows", "10,000 rows", "ratio");
  for (const auto& [name, build] :
       {std::pair("append", &appended), std::pair("assign_slice", &assigned),
        std::pair("gather and append", &chained)}) {
    const double few = milliseconds(build, 1'000);
    const double many = milliseconds(build, 10'000);
    const bool is_missed = many > most_ratio * few;
    fmt::print("{:20}{:12.2f}{:13.2f}{:7.1f}{}\n", name, few, many, many / few,
               is_missed ? "  missed" : "");
    if (is_missed) status = 1;
  }
  return status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
