// With tfdsl::kernels, a formula of the user's own runs as steps over blocks.

#include "support/every_rule.hpp"
#include "support/test.hpp"

namespace {

/// Around a packet, a block and the work of a thread.
constexpr Index step_sizes[] = {0, 1, 15, 16, 17, 1000, 5003, 70'001};

template <class T>
auto wave(Index size, double rate) {
  return cast<T>(sin(counting<double, Shape<dynamic>>(size) * rate + 0.5));
}

std::vector<double> each_of(const TypedTensor auto& a, const TypedTensor auto& b, auto f) {
  std::vector<double> results = doubles(a);
  const std::vector<double> others = doubles(b);
  for (std::size_t i = 0; i < results.size(); ++i) results[i] = f(results[i], others[i]);
  return results;
}

/// `x + 1 + 2 + ... + Count`.
template <int Count>
auto staircase(auto x) {
  if constexpr (Count == 0) {
    return x;
  } else {
    return staircase<Count - 1>(x) + Count;
  }
}

/// Its outputs are read from each other's places.
struct Rotate {
  static constexpr const char* name = "Rotate";
  static constexpr int slots = 3;
  float learning_rate = 1;

  [[nodiscard]] static std::array<float, slots> initial_slots() { return {2, 3, 4}; }

  auto operator()(auto weight, auto grad, auto a, auto b, auto c) const {
    return outputs(a + learning_rate * grad, b, weight * c, 7);
  }
};

}  // namespace

TEMPLATE_TEST_CASE("a fused formula equals plain arithmetic at every size", "", float, double) {
  const Threads threads(3);
  for (const Index size : step_sizes) {
    const auto a = wave<TestType>(size, 0.37);
    const auto b = wave<TestType>(size, 1.21);
    const auto formula = [](auto x, auto y) {
      const auto shared = 3 * x - y;
      return where(shared > 0 && !(y < -0.5F), shared * shared, 2 / (2 + exp(y))) + 3 * y;
    };
    check_close(
        fuse(formula, a, b),
        each_of(a, b,
                [](double x, double y) {
                  const double shared = 3 * x - y;
                  return (shared > 0 && y >= -0.5 ? shared * shared : 2 / (2 + std::exp(y))) +
                         3 * y;
                }),
        2e-6);
  }
}

TEST_CASE("the outputs of a formula may be equal, or an operand, or a condition") {
  for (const Index size : step_sizes) {
    const auto a = wave<float>(size, 0.37);
    const auto formula = [](auto x) { return outputs(x * x + 1, x, x * x + 1, x + x < 1); };
    // The first output takes the buffer of the temporary.
    const auto [first, same, again, is_small] = fuse(formula, wave<float>(size, 0.37));
    check_close(first, each_of(a, a, [](double x, double) { return x * x + 1; }));
    CHECK(same.to_vector() == a.to_vector());
    CHECK(again.to_vector() == first.to_vector());
    CHECK(is_small.to_vector() == (a < 0.5F).to_vector());
  }
}

TEST_CASE("numbers that are equal but for their sign stay apart") {
  const auto x = fuse([](auto one) { return one / 0.0F - one / -0.0F; }, vector_of({1.0F}));
  CHECK(x.at(0) == inf);
}

TEST_CASE("a formula may have more steps than a first plan holds") {
  const auto x = counting<float, Shape<dynamic>>(3000);
  CHECK(fuse([](auto each) { return staircase<40>(each); }, x).to_vector() ==
        (x + 820).to_vector());
}

TEST_CASE("a rule reads all of its slots before it writes one") {
  for (const Index size : step_sizes) {
    auto weight = counting<float, Shape<dynamic>>(size);
    const auto start = weight;
    optim::RuleMinimizer<float, Rotate> rotate;
    // The weight and the slots: (w, 2, 3, 4), (3, 3, 4 w, 7), (4, 4 w, 21, 7), (4 w + 1, ...).
    for (int step = 0; step < 3; ++step) rotate(weight, ones_like(weight));
    CHECK(weight.to_vector() == (4 * start + 1).to_vector());
  }
}

#ifdef TFDSL_PRECOMPILED_KERNELS

namespace {

/// Stands where a device's updates would, and sees whether the library has their loops.
struct LoopFinder {
  bool is_found = false;

  template <class C, class Ins, class Outs, class Program>
  friend void map(LoopFinder& finder, const detail::Map<C, Ins, Outs, Program>& /*job*/) {
    using namespace detail::library;
    finder.is_found = table<Loops<C>>().find(key_of<Program>) != nullptr;
  }
};

template <class T, class Rule>
bool has_own_loop(const optim::RuleMinimizer<T, Rule>& /*minimizer*/) {
  if constexpr (std::is_base_of_v<detail::OnWholeTensors, Rule>) {
    return true;
  } else {
    using Update = detail::Update<T, Cpu, Rule::slots>;
    detail::Array weight = detail::Value<T, Cpu>::filled("", {}, 1);
    typename Update::Targets targets;
    targets.fill(&weight);
    LoopFinder finder;
    Update(targets, weight, false).add_to(finder, detail::formula_at_step(Rule{}, 1));
    return finder.is_found;
  }
}

}  // namespace

TEST_CASE("the library has a loop for each of its own elementwise rules") {
  for_each_rule([]<template <class> class Minimizer>() {
    INFO(Minimizer<float>().state().rule);
    CHECK(has_own_loop(Minimizer<float>()));
  });
  CHECK(has_own_loop(optim::Adam<double>()));
  CHECK_FALSE(has_own_loop(optim::RuleMinimizer<float, Rotate>()));
}

#endif

TEST_CASE("a product that is read twice has one value") {
  // 0.7F * 10 is a little under 7, and is rounded to it.
  const auto fraction = [](auto t) { return t * 10 - floor(t * 10); };
  CHECK(reduce_max(abs(fuse(fraction, fill<float, Shape<40>>(0.7F)))).item() == 0);
}
