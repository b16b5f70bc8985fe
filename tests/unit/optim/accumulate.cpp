#include "support/test.hpp"

namespace accumulating {
namespace {

/// Its gradient is the mean of the samples, and NaN if there are none.
auto mean_loss(const std::vector<double>& samples) {
  return
      [x = constant<double, Shape<dynamic>>(samples)](const Doubles<>& w) { return w * mean(x); };
}

auto in_groups_of(int count) {
  return optim::Accumulate(optim::GradientDescent<double>{{.learning_rate = 1}}, count);
}

TEST_CASE("weighted batches give the step of one batch of all their samples") {
  const auto step_of = [](auto minimizer, auto minimize) {
    Doubles<> w;
    for (const auto& samples : {std::vector<double>{}, {0, 0, 0}, {8}}) {
      minimize(minimizer.weighted(samples.size()), mean_loss(samples), w);
    }
    return -w.item();
  };
  const auto plain = [](auto minimizer, auto loss, auto& w) { minimize_with(minimizer, loss, w); };
  optim::LossScale scale;
  const auto scaled = [&](auto minimizer, auto loss, auto& w) {
    scale.minimize(minimizer, loss, w);
  };
  CHECK(step_of(in_groups_of(3), plain) == 2);
  CHECK(step_of(optim::SkipNonFinite(in_groups_of(3)), plain) == 2);
  CHECK(step_of(optim::SkipNonFinite(in_groups_of(3)), scaled) == 2);
  CHECK(step_of(optim::Accumulate(in_groups_of(3), 1), plain) == 2);
  CHECK(scale.skipped_count() == 0);
}

TEST_CASE("a short group is flushed, and a skipped batch has no weight") {
  Doubles<> w;
  optim::SkipNonFinite guarded(in_groups_of(4));
  minimize_with(guarded.weighted(3), mean_loss({0, 0, 0}), w);
  minimize_with(guarded.weighted(5), mean_loss({inf}), w);
  minimize_with(guarded, mean_loss({8}), w);
  CHECK((w.item() == 0 && guarded.inner.pending() == 2));
  CHECK(guarded.inner.flush(w) == StepOutcome::taken);
  CHECK(guarded.inner.flush(w) == StepOutcome::skipped);
  CHECK((w.item() == -2 && guarded.inner.pending() == 0 && guarded.inner.inner.step_count() == 1));
}

TEST_CASE("a group without samples takes no step") {
  Doubles<> w;
  auto pairs = in_groups_of(2);
  pairs.weighted(0)(w, scalar(1.0));
  CHECK(pairs.weighted(0)(w, scalar(1.0)) == StepOutcome::skipped);
  CHECK((w.item() == 0 && pairs.pending() == 0 && pairs.inner.step_count() == 0));
}

TEST_CASE("a bad weight, or a flush that throws, leaves the group as it was") {
  auto w = zeros<double, Shape<dynamic>>(1);
  auto pairs = in_groups_of(2);
  pairs.weighted(0.5)(w, w + 3);
  for (const float weight : {-1.0F, inf, not_a_number, 1e30F}) {
    CHECK_FAILS(ValueError, "Accumulate: a batch's weight must be", pairs.weighted(weight)(w, w));
  }
  auto longer = zeros<double, Shape<dynamic>>(2);
  CHECK_FAILS(ShapeError, "sizes changed", pairs.flush(longer));
  pairs.inner.config.learning_rate = -1;
  CHECK_FAILS(ValueError, "learning_rate", pairs.flush(w));
  pairs.inner.config.learning_rate = 1;
  pairs.flush(w);
  check_close(w, {-3}, 0);
}

}  // namespace
}  // namespace accumulating
