// support/slopes.cpp holds every op's gradient under `recompute` to that without.

#include <functional>
#include <tfdsl/debug.hpp>
#include <tfdsl/graph.hpp>
#include <tfdsl/io/borrow.hpp>

#include "support/test.hpp"

namespace recomputed {
namespace {

using Series = Floats<batch, steps, 32>;
using Block = nn::TransformerBlock<float, 32, 4, 128, nn::Causal>;

constexpr auto plainly = [](auto&&... all) { return std::invoke(all...); };
constexpr auto sparingly = [](auto&&... all) { return recompute(all...); };

/// The least arena in which it runs.
std::size_t memory_of(const auto& f) {
  std::vector<std::byte> memory(std::size_t{64} << 20U);
  Arena arena(memory);
  arena.run([&] { f(); });
  return arena.peak_size();
}

TEST_CASE("recompute: sixteen blocks have the same gradients in a third of the memory") {
  const std::vector<Block> blocks(16);
  const Series x = random_normal<float, Series::shape_type>(8, 64);
  const auto gradient_by = [&](auto call) {
    const auto loss = [&](const std::vector<Block>& own) {
      Series y = x;
      for (const Block& block : own) y = call(block, y, Mode::training);
      return mean(square(y));
    };
    return ravel(grad(loss, blocks));
  };
  CHECK(gradient_by(sparingly).to_vector() == gradient_by(plainly).to_vector());
  CHECK(3 * memory_of([&] { gradient_by(sparingly); }) < memory_of([&] { gradient_by(plainly); }));
}

TEST_CASE("recompute: the function runs once, so its draws and its state are those without") {
  using Layers = std::pair<nn::Dense<float, 4, 4>, nn::BatchNorm<float, 4>>;
  const Layers first;
  const auto x = random_normal<float, Shape<batch, 4>>(16);
  const auto step_by = [&](auto call) {
    set_seed(3);
    int calls = 0;
    Layers model = first;
    const auto loss = [&](const Layers& own) {
      // It is gone before the backward pass.
      const std::vector<double> rates{0.5};
      return sum(call([&] {
        ++calls;
        const auto y = own.second(dropout(own.first(x), rates[0]), Mode::training);
        return exp(tanh(y) * random_normal<float, Shape<4>>());
      }));
    };
    minimize_with(optim::GradientDescent<float>({.learning_rate = 0.1F}), loss, model);
    CHECK(calls == 1);
    std::vector<std::vector<double>> all{doubles(random_normal<float, Shape<1>>())};
    for_each_field([&](const Field&, const auto& own) { all.push_back(doubles(own)); }, model);
    return all;
  };
  CHECK(step_by(sparingly) == step_by(plainly));
}

TEST_CASE("recompute: an op that wrote over a constant is not run on its own result") {
  const auto f = [](const Doubles<2>& x) { return square(vector_of({1.0, 2.0}) + x); };
  check_close(
      grad([&](const Doubles<2>& x) { return sum(recompute(f, x)); }, vector_of({3.0, 5.0})),
      {8, 14}, 0);
}

TEST_CASE("recompute: borrowed memory that no gradient needs is not read again") {
  std::vector<double> lent{1, 2};
  const auto loss = [&](const Doubles<2>& x) {
    const auto y = recompute([&] { return square(x + io::borrow<Shape<2>>(lent)); });
    lent = {7, 7};
    return sum(y);
  };
  check_close(grad(loss, vector_of({3.0, 5.0})), {8, 14}, 0);
}

TEST_CASE("recompute: it nests in itself, around grad, and under a jacobian") {
  const auto cube = [](const auto& x) { return square(x + 0) * (x + 0); };
  const auto inner = [&](const auto& x) { return recompute(cube, 2 * x); };
  const auto x = scalar(1.5);
  CHECK(grad([&](const auto& at) { return recompute(inner, at); }, x).item() == 24 * 2.25);
  const auto slope = [&](const auto& at) { return square(grad(inner, at)); };
  CHECK(grad([&](const auto& at) { return recompute(slope, at); }, x).item() == 4 * 576 * 3.375);
  const auto both = [&](const Doubles<2>& at) {
    const auto [a, b] = recompute([&] { return std::pair(cube(at[0]), cube(at[0] * at[1])); });
    return stack(a, b);
  };
  check_close(jacobian(both, vector_of({1.0, 2.0})), {3, 0, 24, 12}, 0);
}

TEST_CASE("recompute: it ends at a throw, and works under a Profile") {
  const auto loss = [](const Doubles<>& x) {
    CHECK_FAILS(ValueError, "outside", recompute([&] { return slice<0>(stack(x, x * x), 5, 1); }));
    return square(x + 1);
  };
  const Profile profile;
  CHECK(grad(loss, scalar(2.0)).item() == 6);
  CHECK(detail::segments == nullptr);
}

}  // namespace
}  // namespace recomputed
