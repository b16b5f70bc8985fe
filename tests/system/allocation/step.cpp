#include "hooks.hpp"
#include "support/test.hpp"

namespace {

struct Classifier {
  nn::Dense<float, 784, 500> hidden;
  nn::Dense<float, 500, 10> output;
  TFDSL_FIELDS(Classifier, hidden, output);

  auto operator()(const Floats<batch, 784>& x) const { return output(relu(hidden(x))); }
};

struct Mixed {
  nn::Dense<float, 784, 10> first;
  std::vector<nn::Dense<float, 10, 10>> rest{2};
  Variable<float, Shape<10>> offset;
  State<Floats<10>> average;
  Frozen<nn::Dense<float, 10, 10>> last;
  std::string name = "long enough to be on the heap";
  std::vector<int> widths{10, 10};
  TFDSL_FIELDS(Mixed, first, rest, offset, average, last);
  TFDSL_SKIP(Mixed, name, widths);

  auto operator()(const Floats<batch, 784>& x) const {
    auto h = first(x) + offset.read_value();
    for (const auto& layer : rest) h = tanh(layer(h));
    average.update(0.9F * *average + 0.1F * mean<0>(h));
    return last(h);
  }
};

template <class M>
struct Trainer {
  M model;
  optim::Adam<float> adam;
  List<Floats<batch, 784>, Tensor<int, Shape<batch>>> samples{
      random_normal<float, Shape<batch, 784>>(250), random_integers<int, Shape<batch>>(10, 250)};

  void step(const decltype(samples)& part) {
    const auto loss = [&](const M& m) {
      return mean(sparse_softmax_cross_entropy(m(get<0>(part)), get<1>(part)));
    };
    minimize_with(adam, loss, model);
  }

  void epoch(auto after_step) {
    for (const auto& part : data::shuffled_batches(samples, 100)) {
      step(part);
      after_step();
    }
  }
};

/// Folds where each parameter lies into one number, without allocating.
std::uintptr_t addresses(const auto& model) {
  std::uintptr_t hash = 0;
  for_each_field(
      [&](const Field& field, const auto& x) {
        if (field.role() != Role::state)
          hash = hash * 31 + reinterpret_cast<std::uintptr_t>(address(x));
      },
      model);
  return hash;
}

std::vector<float> weights(const auto& model) {
  std::vector<float> all;
  for_each_field(
      [&](const Field&, const auto& x) {
        all.insert(all.end(), x.values().begin(), x.values().end());
      },
      model);
  return all;
}

}  // namespace

TEMPLATE_TEST_CASE("a warm step allocates nothing and copies no parameter", "", Classifier, Mixed) {
  const Threads threads(2);
  Trainer<TestType> trainer;
  const long cold = hooks::allocations;
  for (int epoch = 0; epoch < 2; ++epoch) trainer.epoch([] {});
  REQUIRE(hooks::allocations > cold);

  std::uintptr_t places = addresses(trainer.model);
  int copies = 0;
  const auto count_copies = [&] {
    const std::uintptr_t now = addresses(trainer.model);
    copies += std::exchange(places, now) != now ? 1 : 0;
  };
  const long warm = hooks::allocations;
  for (int epoch = 0; epoch < 3; ++epoch) trainer.epoch(count_copies);
  const long made = hooks::allocations - warm;
  CHECK(made == 0);
  CHECK(copies == 0);

  // The count does see a copy: a step must make one of a model that is shared.
  const auto shared = trainer.model;
  trainer.epoch(count_copies);
  CHECK(copies == 1);
}

TEST_CASE("a failed allocation changes no variable, and no layer in a vector") {
  Trainer<Mixed> trainer;
  const auto before = weights(trainer.model);
  int failures = 0;
  for (bool done = false; !done;) {
    const auto shared = trainer.model;
    release_cached_memory();
    hooks::allowed = failures;
    try {
      trainer.step(trainer.samples);
      done = true;
    } catch (const std::bad_alloc&) {
      ++failures;
    }
    hooks::allowed = -1;
    REQUIRE((weights(trainer.model) == before) == !done);
    REQUIRE(trainer.adam.step_count() == (done ? 1 : 0));
  }
  CHECK(failures > 20);
}
