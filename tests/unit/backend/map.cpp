#include "support/test.hpp"

namespace {

using Cube = Shape<dynamic, dynamic, dynamic>;

template <class Op, class Reference>
void check_function(Op op, Reference reference, const std::vector<double>& points) {
  std::vector<double> expected;
  std::vector<double> rounded;
  for (const double x : points) {
    expected.push_back(reference(x));
    rounded.push_back(static_cast<float>(reference(static_cast<double>(static_cast<float>(x)))));
  }
  const auto x = constant<double, Shape<dynamic>>(points);
  check_close(op(x), expected, 1e-14);
  check_close(op(cast<float>(x)), rounded, 1e-6);
}

}  // namespace

TEST_CASE("every broadcast pattern equals plain loops") {
  const Threads threads(3);
  for (const auto& sizes : {std::array<Index, 3>{2, 3, 5}, {37, 3, 601}, {3, 7001, 3}}) {
    const auto a = counting<float, Cube>(sizes[0], sizes[1], sizes[2]);
    for (unsigned pattern = 0; pattern < 8; ++pattern) {
      const auto size = [&](unsigned axis) {
        return (pattern >> axis & 1U) != 0 ? sizes[axis] : 1;
      };
      const auto b = counting<float, Cube>(size(0), size(1), size(2));
      std::vector<double> expected;
      for (Index n = 0; n < a.size(); ++n) {
        const Index i = n / sizes[2] / sizes[1] % size(0);
        const Index j = n / sizes[2] % size(1);
        expected.push_back(static_cast<double>(n - ((i * size(1) + j) * size(2) + n % size(2))));
      }
      check_close(a - b, expected, 0);
    }
  }
}

TEST_CASE("an element's result does not depend on where it falls in a packet") {
  const auto x = random_normal<float, Shape<dynamic>>(Generator(1), 37);
  const auto whole = tanh(exp(x));
  for (Index i = 0; i < x.size(); ++i) CHECK(tanh(exp(slice<0>(x, i, 1))).item() == whole.at(i));
}

TEST_CASE("packet functions agree with the C library, at the extremes too") {
  std::vector<double> points{0,   -0.0, 1e-20, 88.5, 89,   709.5,       710,
                             -87, -800, 1e4,   inf,  -inf, not_a_number};
  for (int i = -100; i < 100; ++i) points.push_back(0.1237 * i);
  check_function([](auto x) { return exp(x); }, [](double x) { return std::exp(x); }, points);
  check_function([](auto x) { return log(x); }, [](double x) { return std::log(x); }, points);
  check_function([](auto x) { return sqrt(x); }, [](double x) { return std::sqrt(x); }, points);
  check_function([](auto x) { return tanh(x); }, [](double x) { return std::tanh(x); }, points);
  check_function([](auto x) { return sin(x); }, [](double x) { return std::sin(x); }, points);
  check_function([](auto x) { return cos(x); }, [](double x) { return std::cos(x); }, points);
  check_function([](auto x) { return abs(-x); }, [](double x) { return std::abs(x); }, points);
  check_function([](auto x) { return sigmoid(x); }, [](double x) { return 1 / (1 + std::exp(-x)); },
                 points);
  CHECK(exp(scalar(-inf)).item() == 0);
  CHECK(exp(cast<double>(scalar(-inf))).item() == 0);
}
