#pragma once

// How long a helper thread with no task spins before it sleeps.

#include <algorithm>
#include <cstdint>

namespace tfdsl::detail::cpu {

using Nanoseconds = std::int64_t;

/// In a busy loop the spin should span the gaps between large ops: in a virtual machine, waking a
/// sleeper can take milliseconds. After the short step of a program that mostly waits, it is waste.
/// So busy time earns credit, long gaps spend it, and the spin is a small part of the credit. That
/// grows as long as the program is busy for over a third of the time.
class Patience {
 public:
  [[nodiscard]] Nanoseconds spin() const {
    return std::clamp(credit_ / 16, shortest_spin, longest_spin);
  }

  void add_work(Nanoseconds time) { add(2 * time); }

  /// A short gap lies within a step, and counts as busy.
  void add_gap(Nanoseconds time) { add(time < long_gap ? 2 * time : -time); }

 private:
  static constexpr Nanoseconds shortest_spin = 10'000;
  static constexpr Nanoseconds longest_spin = 1'000'000;
  static constexpr Nanoseconds long_gap = 100'000;
  /// Enough that a busy loop keeps its longest spin through a pause of some time slices.
  static constexpr Nanoseconds most_credit = 50'000'000;

  void add(Nanoseconds amount) {
    credit_ = std::clamp<Nanoseconds>(credit_ + amount, 0, most_credit);
  }

  Nanoseconds credit_ = 0;
};

}  // namespace tfdsl::detail::cpu
