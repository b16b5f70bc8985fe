#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "tfdsl/platform/compiler.hpp"
#include "tfdsl/storage/recorder.hpp"

namespace tfdsl {
namespace detail {

using RandomBlock = std::array<std::uint64_t, 2>;

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): 128 random bits for each counter.
constexpr RandomBlock philox(std::uint64_t key, const RandomBlock& counter) {
  const auto low = [](std::uint64_t x) { return x & 0xFFFF'FFFFU; };
  std::uint64_t key0 = low(key);
  std::uint64_t key1 = key >> 32U;
  auto [first, second] = counter;
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t p = 0xD251'1F53U * low(first);
    const std::uint64_t q = 0xCD9E'8D57U * low(second);
    first = ((q >> 32U) ^ (first >> 32U) ^ key0) | (q << 32U);
    second = ((p >> 32U) ^ (second >> 32U) ^ key1) | (p << 32U);
    key0 = low(key0 + 0x9E37'79B9U);
    key1 = low(key1 + 0xBB67'AE85U);
  }
  return {first, second};
}

/// Random blocks that can be read in any order, so the thread count does not change them.
struct RandomStream {
  std::uint64_t key = 0;
  std::uint64_t stream = 0;
  std::uint64_t position = 0;

  constexpr RandomBlock operator[](std::uint64_t block) const {
    return philox(key, {position + block, stream});
  }
  bool operator==(const RandomStream&) const = default;
};

/// `bits * bound / 2^64`: an integer in [0, bound), with a bias below bound / 2^64.
constexpr std::uint64_t scale_bits(std::uint64_t bits, std::uint64_t bound) {
  return high_product(bits, bound);
}

struct Draw;

}  // namespace detail

/// A source of random numbers, as a value: a copy replays the same numbers, and an op that draws
/// from a generator advances it.
class Generator {
 public:
  constexpr Generator() = default;
  constexpr explicit Generator(std::uint64_t seed) : state_{.key = seed} {}

  /// A new generator that is independent of this one, which advances.
  [[nodiscard]] constexpr Generator split() {
    const Generator child = derived(state_[0], nullptr);
    ++state_.position;
    return child;
  }

  /// An independent generator for each `number`, such as an epoch. This one does not advance.
  [[nodiscard]] constexpr Generator fold_in(std::integral auto number) const {
    // The inverted key keeps these apart from what this generator draws and splits off.
    const auto [key, stream] = detail::philox(~state_.key, {state_.position, state_.stream});
    const auto word = static_cast<std::uint64_t>(number);
    return derived(detail::philox(key, {word, stream}), &word);
  }

  /// Whether both are in the same state, and so will draw the same numbers.
  constexpr bool operator==(const Generator& other) const { return state_ == other.state_; }

 private:
  friend struct detail::Draw;

  [[nodiscard]] constexpr Generator derived(const detail::RandomBlock& bits,
                                            const std::uint64_t* number) const {
    Generator made(bits[0]);
    made.state_.stream = bits[1];
    if (!std::is_constant_evaluated() && detail::active_recorder != nullptr)
      made.origin_ = detail::active_recorder->derive(this, number);
    return made;
  }

  detail::RandomStream state_;
  /// How a recording knows where it came from; 0 outside one.
  std::uint64_t origin_ = 0;
};

namespace detail {

/// Counts the draws that are no op, and which `vmap` therefore cannot repeat for other samples.
[[gnu::visibility("default")]] inline constinit TFDSL_THREAD_LOCAL std::uint64_t unseen_draws = 0;

struct Draw {
  /// The next `count` blocks of a generator.
  static RandomStream blocks(Generator& generator, std::uint64_t count) {
    ++unseen_draws;
    stop_recording("it draws random numbers outside a kernel");
    const RandomStream start = generator.state_;
    generator.state_.position += count;
    return start;
  }

  /// An integer in [0, bound), from the next block.
  static std::uint64_t below(Generator& generator, std::uint64_t bound) {
    return scale_bits(blocks(generator, 1)[0][0], bound);
  }

  static RandomStream& state(Generator& generator) { return generator.state_; }
  static const RandomStream& state(const Generator& generator) { return generator.state_; }
  static std::uint64_t& origin(Generator& generator) { return generator.origin_; }
  static std::uint64_t origin(const Generator& generator) { return generator.origin_; }
};

/// It takes no lock. A split that races with `set` may mix the two states, and is still random.
class DefaultGenerator {
 public:
  [[nodiscard]] Generator get() const { return at(position_); }

  void set(Generator generator) {
    const RandomStream& state = Draw::state(generator);
    stop_recording("it seeds the default generator");
    key_ = state.key;
    stream_ = state.stream;
    position_ = state.position;
  }

  Generator split() {
    Recorder* const recorder = active_recorder;
    const Unrecorded own;
    Generator child = at(position_++).split();
    if (recorder != nullptr) Draw::origin(child) = recorder->derive(nullptr, nullptr);
    return child;
  }

 private:
  [[nodiscard]] Generator at(std::uint64_t position) const {
    Generator generator;
    Draw::state(generator) = {key_, stream_, position};
    return generator;
  }

  Atomic<std::uint64_t> key_{0};
  Atomic<std::uint64_t> stream_{0};
  Atomic<std::uint64_t> position_{0};
};

// Visible, so that all shared libraries of a program see one seed.
[[gnu::visibility("default")]] inline constinit DefaultGenerator default_generator;

inline Generator split_default_generator() { return default_generator.split(); }

/// Puts the default generator back where it was.
class KeptGenerator {
 public:
  KeptGenerator() = default;
  KeptGenerator(const KeptGenerator&) = delete;
  KeptGenerator& operator=(const KeptGenerator&) = delete;
  ~KeptGenerator() { default_generator.set(before_); }

 private:
  Generator before_ = default_generator.get();
};

}  // namespace detail

/// Seeds the generator that random ops and layers use when given none. It starts with seed 0.
inline void set_seed(std::uint64_t seed) { detail::default_generator.set(Generator(seed)); }

}  // namespace tfdsl
