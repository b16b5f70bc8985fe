#include <bit>

#include "support/every_rule.hpp"

namespace fast_optim {
namespace {

/// NaN and infinity, from bits that the compiler cannot see.
std::vector<float> not_finite() {
  static const volatile std::uint32_t bits[] = {0x7FC0'0000, 0x7F80'0000};
  return {std::bit_cast<float>(std::uint32_t{bits[0]}),
          std::bit_cast<float>(std::uint32_t{bits[1]})};
}

TEST_CASE("a gradient that is not finite is skipped, and is not clipped") {
  for (const float bad : not_finite()) {
    auto weights = vector_of({1.0F, 2.0F});
    const auto gradient = vector_of({bad, 1.0F});
    optim::SkipNonFinite guarded(optim::Adam<float>{});
    CHECK(guarded(weights, gradient) == StepOutcome::skipped);
    CHECK(guarded(weights, optim::clip_by_global_norm(gradient, 0.5)) == StepOutcome::skipped);
    optim::LossScale scale;
    scale.minimize(guarded.inner, [&](const Floats<2>& w) { return sum(w * gradient); }, weights);
    CHECK((scale.skipped_count() == 1 && guarded.inner.step_count() == 0));
    CHECK(!detail::holds_finite(optim::global_norm(gradient)));
  }
  CHECK(!optim::all_finite(optim::clip_by_value(scalar(not_finite()[0]), 1)));
}

TEST_CASE("a norm whose square overflows still clips") {
  const auto clipped = optim::clip_by_global_norm(vector_of({3e30F, 4e30F}), 1);
  CHECK(optim::all_finite(clipped));
  check_close(clipped, {0.6, 0.8});
}

TEST_CASE("a setting that is not finite is refused") {
  for (const float bad : not_finite()) {
    Floats<> weight;
    CHECK_FAILS(ValueError, "learning_rate", optim::Adam<float>{{.learning_rate = bad}});
    CHECK_FAILS(ValueError, "beta1", optim::Adam<float>{{.beta1 = bad}});
    CHECK_FAILS(ValueError, "initial", optim::LossScale({.initial = bad}));
    CHECK_FAILS(ValueError, "limit", optim::clip_by_global_norm(weight, bad));
    CHECK_FAILS(ValueError, "weight",
                optim::Accumulate(optim::Adam<float>(), 2).weighted(bad)(weight, weight));
  }
}

TEST_CASE("no rule divides 0 by 0") {
  for_each_rule([]<template <class> class Minimizer>() { check_edges<Minimizer>(); });
}

TEMPLATE_TEST_CASE("small steps add up in a 16-bit weight", "", float16, bfloat16) {
  auto weight = scalar(TestType(1));
  optim::Adam<TestType> adam{{.learning_rate = 1e-4F}};
  for (int i = 0; i < 2500; ++i) adam(weight, scalar(TestType(1)));
  CHECK(weight.item() == 0.75F);
}

TEST_CASE("L-BFGS sees a loss or a gradient that is not finite") {
  const auto loss = [](const Doubles<>& p) { return 1000 * p - log(p); };
  auto x = scalar(0.01);
  CHECK(optim::lbfgs(loss, x).converged());
  CHECK(optim::all_finite(x));
  check_close(1000 * x, {1}, 1e-6);
  x = scalar(-1.0);
  CHECK(optim::lbfgs(loss, x).reason == optim::StopReason::not_finite);
  x = scalar(0.0);
  CHECK(optim::lbfgs([](const Doubles<>& p) { return sqrt(p); }, x).reason ==
        optim::StopReason::not_finite);
}

}  // namespace
}  // namespace fast_optim
