// Fits a line to 100 points on y = 3x + 8 by gradient descent.

#include <cstdio>
#include <exception>
#include <string_view>
#include <tfdsl/tfdsl.hpp>

using namespace tfdsl;

namespace {

struct Line {
  Tensor<float, Shape<>> slope;  // A tensor starts as zeros.
  Tensor<float, Shape<>> intercept;
  TFDSL_FIELDS(Line, slope, intercept);
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 1) {
    fmt::print("usage: linear_regression\nFits a line to 100 points on y = 3x + 8.\n");
    return std::string_view(argv[1]) == "--help" ? 0 : 2;
  }

  set_seed(42);
  const auto x = random_uniform<float, Shape<100>>();
  const auto y = 3 * x + 8;

  Line line;
  optim::GradientDescent<float> descent{{.learning_rate = 0.001F}};
  const auto loss = [&](const Line& m) { return sum(square(m.slope * x + m.intercept - y)); };
  for (int step = 0; step < 1000; ++step) minimize_with(descent, loss, line);

  fmt::print("y = {:.4f} x + {:.4f}\n", line.slope, line.intercept);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
