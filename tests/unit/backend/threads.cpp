#include <atomic>
#include <cfenv>

#include "support/test.hpp"

namespace {

std::vector<float> train_a_little() {
  Generator generator(1);
  nn::Dense<float, 300, 200> layer(generator);
  optim::Adam<float> adam;
  const auto x = random_normal<float, Shape<batch, 300>>(generator, 301);
  const auto labels = random_integers<int, Shape<batch>>(generator, 200, 301);
  const auto loss = [&](const auto& m) {
    return mean(sparse_softmax_cross_entropy(tanh(m(x)), labels)) + mean(square(m.weight));
  };
  for (int step = 0; step < 3; ++step) minimize_with(adam, loss, layer);
  return layer.weight.to_vector();
}

/// Large enough that each fused kernel is shared out.
std::vector<float> gradients_of_layers() {
  set_seed(1);
  const std::tuple<nn::Conv2d<float, 5, 24, 3, Window{.padding = 1}>, nn::BatchNorm<float, 24>,
                   nn::Lstm<float, 24, 32>, nn::TransformerBlock<float, 32, 4, 70, nn::Causal>>
      model;
  const auto x = random_normal<float, Shape<batch, 20, 22, 5>>(9);
  const auto loss = [&](const auto& m) {
    const auto& [conv, norm, lstm, block] = m;
    return mean(square(block(
        lstm(merge_axes<1>(max_pool<2>(norm(conv(x), Mode::training)))).outputs, Mode::training)));
  };
  std::vector<float> all;
  for_each_field(
      [&](const Field& /*field*/, const auto& each) {
        for (const auto value : each.values()) all.push_back(static_cast<float>(value));
      },
      grad(loss, model));
  return all;
}

}  // namespace

TEST_CASE("the thread count changes no bit of a result") {
  const Threads one(1);
  const auto expected = train_a_little();
  const auto gradients = gradients_of_layers();
  for (const int count : {2, 5}) {
    const Threads more(count);
    CHECK((gradients_of_layers() == gradients));
    CHECK((train_a_little() == expected));
  }
}

TEST_CASE("several threads can each run threaded ops") {
  const Threads team(3);
  const auto expected = train_a_little();
  std::atomic<int> same = 0;
  {
    std::vector<std::jthread> callers(3);
    for (auto& caller : callers)
      caller = std::jthread([&] { same += train_a_little() == expected ? 1 : 0; });
  }
  CHECK(same == 3);
}

TEST_CASE("tasks run once each, and on more than one thread") {
  // The helper has waited outside a smaller team.
  for (const int count : {2, 1}) {
    const Threads before(count);
    static_cast<void>(train_a_little());
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const Threads two(2);
  std::atomic<int> arrived = 0;
  std::atomic<int> met = 0;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  detail::cpu::parallel_tasks(2, 2, [&](Index /*task*/, int /*member*/) {
    ++arrived;
    while (arrived < 2 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    met += arrived == 2 ? 1 : 0;
  });
  CHECK(met == 2);
}

TEST_CASE("a thread count must be positive") {
  CHECK_FAILS(ValueError, "must be in [1, 1024], not 0", set_thread_count(0));
}

#ifndef __wasm__  // It has only one rounding mode.
TEST_CASE("helpers round as their caller does") {
  const auto x = random_normal<float, Shape<1 << 22>>(Generator(1));
  const auto tenth = [&](int count, int rounding) {
    const Threads threads(count);
    std::fesetround(rounding);
    const auto result = x * 0.1F;
    std::fesetround(FE_TONEAREST);
    return result.to_vector();
  };
  const auto nearest = tenth(3, FE_TONEAREST);
  const auto upward = tenth(1, FE_UPWARD);
  CHECK((upward != nearest));
  CHECK((tenth(3, FE_UPWARD) == upward));
  CHECK((tenth(3, FE_TONEAREST) == nearest));
}
#endif

TEST_CASE("a helper spins long in a busy loop, and briefly after the step of a waiting program") {
  detail::cpu::Patience patience;
  const auto spin_after = [&](int count, Index work_microseconds, Index gap_microseconds) {
    for (int step = 0; step < count; ++step) {
      patience.add_gap(1000 * gap_microseconds);
      patience.add_work(1000 * work_microseconds);
    }
    return patience.spin() / 1000;
  };
  CHECK(spin_after(100, 200, 9800) < 50);
  CHECK(spin_after(1000, 200, 800) < 50);
  CHECK(spin_after(200, 10, 50) == 1000);  // Small tasks, as on many cores.
  CHECK(spin_after(200, 300, 300) == 1000);
  CHECK(spin_after(1, 10, 20'000) == 1000);  // Another process had the core.
  CHECK(spin_after(10, 200, 9800) < 50);
}
