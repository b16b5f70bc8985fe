#pragma once

#include <algorithm>
#include <cstddef>
#include <mutex>

#include "tfdsl/core/variable.hpp"

namespace tfdsl::detail {

/// A tensor that a step writes, and the cell that holds it if it is a `Variable`'s.
struct Target {
  Array* array;
  Cell* cell;
};

/// Holds the locks of the variables among some targets. It takes them in the order of their
/// addresses, so that two steps cannot deadlock.
class Locks {
 public:
  Locks() = default;

  /// `refuse(a, b)` must throw: it is given the positions of a target that is there twice.
  template <class Targets, class Refuse>
  Locks(const Targets& targets, const Refuse& refuse) {
    const auto array_at = [&](std::size_t position) { return targets[position].array; };
    PoolVector<std::size_t> sorted;
    sorted.reserve(targets.size());
    for (std::size_t i = 0; i < targets.size(); ++i) {
      const auto place = std::ranges::lower_bound(sorted, array_at(i), {}, array_at);
      if (place != sorted.end() && array_at(*place) == array_at(i)) refuse(*place, i);
      sorted.insert(place, i);
    }
    for (const std::size_t i : sorted) {
      if (targets[i].cell != nullptr) held_.emplace_back(targets[i].cell->mutex);
    }
  }

 private:
  PoolVector<std::unique_lock<RecursiveMutex>> held_;
};

}  // namespace tfdsl::detail
