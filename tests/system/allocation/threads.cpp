// A test for each of the thread rules in docs/real-time.md. They say most under ThreadSanitizer.

#include <atomic>
#include <set>
#include <thread>

#include "support/test.hpp"

namespace {

using Layer = nn::Dense<float, 128, 128>;

/// `work(number)` on three threads at once.
template <class Work>
auto on_threads(const Work& work) {
  std::array<decltype(work(0)), 3> results{};
  std::vector<std::jthread> threads;
  threads.reserve(results.size());
  for (int number = 0; auto& result : results) {
    threads.emplace_back([&result, &work, own = number++] { result = work(own); });
  }
  threads.clear();
  return results;
}

}  // namespace

TEST_CASE("threads read one const model, and train their own copies of it") {
  const Threads team(2);
  const Layer shared;
  const auto x = random_normal<float, Shape<200, 128>>();
  const auto work = [&](int /*number*/) {
    Layer own = shared;
    optim::Adam<float> adam;
    const auto loss = [&](const Layer& m) { return mean_squared_error(m(x), shared(x) + 1); };
    for (int step = 0; step < 5; ++step) minimize_with(adam, loss, own);
    return own.bias.to_vector();
  };
  for (const auto& bias : on_threads(work)) CHECK(bias == work(0));
}

TEST_CASE("threads add to one variable, and lose nothing") {
  Variable<float, Shape<>> total;
  on_threads([&](int number) {
    for (int i = 0; i < 1000; ++i) total.assign_add(scalar(1.0F));
    return number;
  });
  CHECK(total.read_value().item() == 3000);
}

TEST_CASE("threads that draw from the default generator get different numbers") {
  std::set<std::vector<float>> draws;
  const auto draw = [](int /*number*/) {
    std::vector<std::vector<float>> own(500);
    for (auto& each : own) each = random_uniform<float, Shape<4>>().to_vector();
    return own;
  };
  for (const auto& own : on_threads(draw)) draws.insert(own.begin(), own.end());
  CHECK(draws.size() == 1500);
}

TEST_CASE("a reader sees whole snapshots, in order, while a writer trains") {
  // A step adds 1 to every weight, so a whole snapshot has one value.
  Layer model;
  model.weight = model.weight * 0;
  Published published(model);
  std::jthread writer([&] {
    optim::GradientDescent<float> descent{{.learning_rate = 1}};
    for (int step = 0; step < 2000; ++step) {
      minimize_with(descent, [](const Layer& m) { return -sum(m.weight) - sum(m.bias); }, model);
      published.publish(model);
    }
  });

  std::vector<std::byte> memory(1 << 16);
  Arena arena(memory);
  const auto x = ones<float, Shape<1, 128>>();
  int torn = 0;
  for (float last = 0; last < 2000;) {
    const Layer& seen = published.latest();
    const float step = seen.bias.at(0);
    torn += step < last || arena.run([&] { return seen(x).at(0, 127); }) != 129 * step ? 1 : 0;
    last = step;
  }
  CHECK(torn == 0);
}

TEST_CASE("a snapshot of a variable does not follow it") {
  Variable<float, Shape<>> weight(scalar(1.0F));
  Published published(weight);
  weight.assign(scalar(2.0F));
  CHECK(published.latest().read_value().item() == 1);
  published.publish(weight);
  weight.assign(scalar(3.0F));
  CHECK(published.latest().read_value().item() == 2);
  CHECK(published.latest().read_value().item() == 2);
}
