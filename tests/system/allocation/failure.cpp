#include <thread>

#include "hooks.hpp"
#include "varied.hpp"

namespace {

struct Failures {
  int count = 0;
  int changes = 0;
  int leaks = 0;
};

/// Fails each allocation of a step in turn, until the step succeeds.
void fail_each(VariedTraining& training, Failures& failures) {
  const std::vector<double> before = all_numbers(training.model, training.adam);
  for (long allowed = 0;; ++allowed) {
    const long live = hooks::live;
    try {
      // With a copy alive, the step must also make copies of the weights and the slots.
      VariedTraining copy = training;
      hooks::allowed = allowed;
      try {
        copy.step();
      } catch (const std::bad_alloc&) {
        hooks::allowed = -1;
        failures.changes += all_numbers(copy.model, copy.adam) != before ? 1 : 0;
        throw;
      }
      hooks::allowed = -1;
      training = copy;
      return;
    } catch (const std::bad_alloc&) {
      ++failures.count;
    }
    failures.leaks += hooks::live != live ? 1 : 0;
  }
}

}  // namespace

TEST_CASE("a step in which any one allocation fails throws, leaks nothing and changes nothing") {
  const Threads threads(1);
  Failures failures;
  std::int64_t steps_taken = 0;
  std::thread([&] {
    // Every block now comes from `new`, and goes back to `delete`.
    detail::thread_pool().close();
    VariedTraining training(2);
    fail_each(training, failures);
    fail_each(training, failures);
    steps_taken = training.adam.step_count();
  }).join();
  CHECK(steps_taken == 2);
  CHECK(failures.count > 500);
  CHECK(failures.changes == 0);
  CHECK(failures.leaks == 0);
}

TEST_CASE("an arena that is too small gives the size that then serves, and changes nothing") {
  const auto train_in = [](std::size_t bytes, int count) {
    std::vector<std::byte> memory(bytes + 1);
    Arena arena{std::span(memory).subspan(1)};
    set_seed(3);
    VariedTraining training(2);
    const auto before = all_numbers(training.model, training.adam);
    try {
      for (int step = 0; step < count; ++step) arena.run([&] { training.step(); });
    } catch (const ArenaError& error) {
      CHECK(error.what() ==
            fmt::format("Arena: it has {} bytes, but needs {}", bytes, error.needed));
      CHECK(
          (training.adam.step_count() > 0 || all_numbers(training.model, training.adam) == before));
      return std::pair(training.adam.step_count(), error.needed);
    }
    return std::pair(training.adam.step_count(), arena.peak_size());
  };
  for (const std::size_t bytes : {0UL, 100'000UL}) {
    const auto [taken, needed] = train_in(bytes, 1);
    CHECK(taken == 0);
    const auto [all_taken, least] = train_in(needed, 5);
    CHECK(all_taken == 5);
    CHECK(needed < 2 * least);
    CHECK(train_in(least, 5).first == 5);
    CHECK(train_in(least - 256, 5).first < 5);
  }
}
