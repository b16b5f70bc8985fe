#include "classifier.hpp"
#include "surroundings.hpp"

namespace manual::optimizers_page {
namespace {

TEST_CASE("optimizers: a schedule, and settings for each field") {
  // [optimizers-settings]
  optim::Adam<float> adam{{.learning_rate = 3e-4F}};
  adam.schedule = optim::schedules::warm_up(100, optim::schedules::cosine(5000, 0.1));
  adam.per_field = [](const Field& field, auto& config) {
    if (field.path().starts_with("hidden")) config.learning_rate /= 10;
  };
  // [/optimizers-settings]
  Classifier model;
  Classifier gradients;
  gradients.hidden.bias = ones_like(model.hidden.bias);
  gradients.output.bias = ones_like(model.output.bias);
  adam(model, gradients);
  // Adam's first step is its rate.
  check_close(model.output.bias / 3e-4F, {-0.01, -0.01}, 1e-4);
  CHECK(std::abs(model.output.bias.at(0) / model.hidden.bias.at(0) - 10) < 1e-3);
}

TEST_CASE("optimizers: around a minimizer") {
  const auto loss = loss_on(make_samples(5));
  Classifier model;
  optim::Adam<float> adam;
  // [optimizers-wrappers]
  const auto clipped = [&](auto& weights, const auto& gradients) {
    adam(weights, optim::clip_by_global_norm(gradients, 1.0));
  };
  optim::SkipNonFinite guarded(optim::Accumulate(clipped, 4));
  for (int i = 0; i < 8; ++i) minimize_with(guarded, loss, model);  // two steps of Adam
  // [/optimizers-wrappers]
  CHECK(adam.step_count() == 2);
}

TEST_CASE("optimizers: accumulating uneven batches") {
  const Samples samples = make_samples(25);
  Classifier model;
  Classifier whole = model;
  // [optimizers-accumulate]
  optim::Accumulate descent(optim::GradientDescent<float>(), 4);
  for (const Samples& some : data::batches(samples, 10)) {  // of 10, 10 and 5 samples
    minimize_with(descent.weighted(some.labels.size()), loss_on(some), model);
  }
  descent.flush(model);  // one step, as on all 25 at once
  // [/optimizers-accumulate]
  minimize_with(optim::GradientDescent<float>(), loss_on(samples), whole);
  check_close(model.output.weight, doubles(whole.output.weight));
}

TEST_CASE("optimizers: L-BFGS") {
  const auto loss = loss_on(make_samples(20));
  Classifier model;
  const Printed printed;
  // [optimizers-lbfgs]
  const auto result = optim::lbfgs(loss, model, {.max_iterations = 200});
  fmt::print("{} after {} steps: {}\n", result.loss, result.iterations, describe(result.reason));
  // [/optimizers-lbfgs]
  CHECK(std::stod(printed.finish()) == result.loss);
  CHECK(result.loss < 0.1);
}

}  // namespace
}  // namespace manual::optimizers_page
