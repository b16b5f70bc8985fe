#include <tfdsl/debug.hpp>
#include <tfdsl/graph.hpp>
#include <tfdsl/layers.hpp>

#include "support/test.hpp"

namespace {

/// The names of the steps that `f` runs.
std::string steps_of(const auto& f) {
  const Profile profile;
  f();
  std::vector<std::string> names;
  for (const Profile::Entry& entry : profile.entries()) names.push_back(entry.op);
  std::ranges::sort(names);
  return fmt::format("{}", fmt::join(names, " "));
}

}  // namespace

TEST_CASE("a replay fuses chains, folds them into products, and drops dead work") {
  using Matrix = Floats<dynamic, dynamic>;
  constexpr auto layer = [](const Matrix& x, const Matrix& w, const Floats<dynamic>& bias) {
    static_cast<void>(softmax(x));
    const auto hidden = relu(matmul(x, w) + bias) + x;
    return exp(transpose(hidden)) * 0.5F - 1;
  };
  const auto compiled = compile(layer);
  for (const auto& [rows, width] : {std::pair(200, 64), std::pair(13, 1001), std::pair(777, 35)}) {
    const auto x = random_normal<float, Shape<dynamic, dynamic>>(rows, width);
    const auto w = random_normal<float, Shape<dynamic, dynamic>>(width, width) / 30;
    const auto bias = random_normal<float, Shape<dynamic>>(width);
    compiled(-x, -w, -bias);
    CHECK(steps_of([&] { compiled(x, w, bias); }) ==
          "exp+multiply+subtract matmul+add+relu+add transpose");
    for (const int count : {1, 3}) {
      const Threads threads(count);
      check_close(compiled(x, w, bias), doubles(layer(x, w, bias)), 0);
    }
  }
}

TEST_CASE("a convolution takes the maps after it too") {
  using Layer = nn::Conv2d<float, 3, 20, 3>;
  constexpr auto f = [](const Layer& layer, const Floats<9, 15, 15, 3>& x) {
    return tanh(layer(x));
  };
  const auto compiled = compile(f);
  const Layer layer;
  const auto x = random_normal<float, Shape<9, 15, 15, 3>>();
  compiled(Layer(), -x);
  CHECK(steps_of([&] { compiled(layer, x); }) == "Conv+tanh");
  check_close(compiled(layer, x), doubles(f(layer, x)), 0);
}

TEST_CASE("ops on single numbers become scalar steps, with their gradient") {
  constexpr auto slope = [](const Doubles<2>& start) {
    const auto spiral = [](Doubles<2> state) {
      for (int i = 0; i < 50; ++i) {
        const auto [x, y] = unstack(state);
        state += 0.1 * stack(x * y - x, abs(x) / (1 + y * y));
      }
      return state[0] * state[1];
    };
    return value_and_grad(spiral, start);
  };
  const auto compiled = compile(slope);
  compiled(vector_of({1.0, 2.0}));
  const auto at = vector_of({-0.3, 0.2});
  CHECK(steps_of([&] { compiled(at); }) == "scalar steps");
  check_close(compiled(at).value, doubles(slope(at).value), 1e-14);
  check_close(compiled(at).gradient, doubles(slope(at).gradient), 1e-14);
}

TEST_CASE(
    "scalar steps take turns with kernels, and those that feed only dead kernels are dropped") {
  constexpr auto wander = [](const Doubles<2>& start) {
    Doubles<2> state = start;
    for (int i = 0; i < 200; ++i) {
      static_cast<void>(exp(state * state + 1) * 2);
      state = 0.5 * state + stack(state[1], tanh(state[0] - i));
    }
    return state;
  };
  const auto compiled = compile(wander);
  compiled(vector_of({1.0, 2.0}));
  const auto at = vector_of({-0.3, 0.2});
  CHECK(steps_of([&] { compiled(at); }) == "scalar steps tanh");
  check_close(compiled(at), doubles(wander(at)), 0);
}
