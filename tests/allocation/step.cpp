// Counts and fails heap allocations by replacing every form of `operator new` that the library
// uses, and under glibc counts `malloc` itself.

#include <atomic>
#include <cstdlib>
#include <new>

#include "support/test.hpp"

namespace {

std::atomic<long> allocations = 0;
/// How many more `new`s succeed; negative for all.
std::atomic<long> allowed = -1;

void* allocate(std::size_t bytes, std::size_t alignment) noexcept {
  ++allocations;
  if (allowed == 0) return nullptr;
  if (allowed > 0) --allowed;
  return std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
}

void* or_throw(void* block) { return block != nullptr ? block : throw std::bad_alloc(); }

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-*)
void* operator new(std::size_t bytes) { return or_throw(allocate(bytes, 16)); }
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return allocate(bytes, 16);
}
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return or_throw(allocate(bytes, static_cast<std::size_t>(alignment)));
}
void* operator new(std::size_t bytes, std::align_val_t alignment,
                   const std::nothrow_t& /*tag*/) noexcept {
  return allocate(bytes, static_cast<std::size_t>(alignment));
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { std::free(block); }

#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
extern "C" void* __libc_malloc(std::size_t bytes);
extern "C" void* malloc(std::size_t bytes) noexcept {
  ++allocations;
  return __libc_malloc(bytes);
}
#endif
// NOLINTEND(bugprone-reserved-identifier, readability-*)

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
  const long cold = allocations;
  for (int epoch = 0; epoch < 2; ++epoch) trainer.epoch([] {});
  REQUIRE(allocations > cold);

  std::uintptr_t places = addresses(trainer.model);
  int copies = 0;
  const auto count_copies = [&] {
    const std::uintptr_t now = addresses(trainer.model);
    copies += std::exchange(places, now) != now ? 1 : 0;
  };
  const long warm = allocations;
  for (int epoch = 0; epoch < 3; ++epoch) trainer.epoch(count_copies);
  const long made = allocations - warm;
  CHECK(made == 0);
  CHECK(copies == 0);

  // The count does see a copy: a step must make one of a model that is shared.
  const auto shared = trainer.model;
  trainer.epoch(count_copies);
  CHECK(copies == 1);
}

TEST_CASE("a step in which any one allocation fails changes nothing") {
  Trainer<Mixed> trainer;
  const auto before = weights(trainer.model);
  int failures = 0;
  for (bool done = false; !done;) {
    const auto shared = trainer.model;
    release_cached_memory();
    allowed = failures;
    try {
      trainer.step(trainer.samples);
      done = true;
    } catch (const std::bad_alloc&) {
      ++failures;
    }
    allowed = -1;
    REQUIRE((weights(trainer.model) == before) == !done);
    REQUIRE(trainer.adam.step_count() == (done ? 1 : 0));
  }
  CHECK(failures > 20);
}
