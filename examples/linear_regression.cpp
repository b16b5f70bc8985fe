// Fits a line to 100 points on y = 3x + 8 by gradient descent.

#include <cstdio>
#include <exception>
#include <tfdsl/tfdsl.hpp>

#include "device.hpp"

using namespace tfdsl;

namespace {

template <class Device>
struct Line {
  Tensor<float, Shape<>, Device> slope;  // A tensor starts as zeros.
  Tensor<float, Shape<>, Device> intercept;
  TFDSL_FIELDS(Line, slope, intercept);
};

template <class Device>
void fit() {
  set_seed(42);
  const auto x = random_uniform<float, Shape<100>, Device>();
  const auto y = 3 * x + 8;

  Line<Device> line;
  optim::GradientDescent<float> descent{{.learning_rate = 0.001F}};
  const auto loss = [&](const auto& m) { return sum(square(m.slope * x + m.intercept - y)); };
  for (int step = 0; step < 1000; ++step) minimize_with(descent, loss, line);

  fmt::print("y = {:.4f} x + {:.4f}\n", line.slope, line.intercept);
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments(argc, argv, {"--device NAME"});
  if (arguments.has("--help")) {
    fmt::print(
        "usage: linear_regression [OPTION...]\nFits a line to 100 points on y = 3x + 8.\n\n{}",
        device::usage);
    return 0;
  }
  device::dispatch(arguments, [&]<class Device>(Device) { fit<Device>(); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
