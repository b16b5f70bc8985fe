#pragma once

// A search along a line for a step that meets the strong Wolfe conditions (Nocedal and Wright,
// 2006, section 3.5).

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>

#include "tfdsl/types/non_finite.hpp"

namespace tfdsl::detail {

/// The loss and its slope at a distance along the line.
struct LinePoint {
  double distance;
  double loss;
  double slope;
  /// False where the loss threw.
  bool is_defined = true;

  [[nodiscard]] bool is_finite() const {
    return is_defined && holds_finite(loss) && holds_finite(slope);
  }
};

/// The minimum of the cubic through two points, kept clear of both. If the far one is not finite,
/// it backs off most of the way.
inline double between(const LinePoint& nearby, const LinePoint& distant) {
  const double width = distant.distance - nearby.distance;
  if (!distant.is_finite()) return nearby.distance + width / 4;
  const double d1 = nearby.slope + distant.slope - 3 * (distant.loss - nearby.loss) / width;
  const double square = d1 * d1 - nearby.slope * distant.slope;
  if (!holds_finite(square) || square < 0) return nearby.distance + width / 2;
  const double d2 = std::copysign(std::sqrt(square), width);
  const double share = 1 - (distant.slope + d2 - d1) / (distant.slope - nearby.slope + 2 * d2);
  return nearby.distance + width * (holds_nan(share) ? 0.5 : std::clamp(share, 0.1, 0.9));
}

struct LineSearch {
  /// Whether some step was kept, and whether the slope there is flat enough.
  bool has_moved = false;
  bool is_flat = false;
  /// The least distance at which the loss was seen to rise.
  double turn = std::numeric_limits<double>::max();
};

/// `probe(distance)` gives a `LinePoint`, at most `budget` times, and `keep()` is called after each
/// that is the best so far. Between losses that differ by less than `noise`, the slope decides.
template <class Probe, class Keep>
LineSearch search_line(const LinePoint& start, double noise, int budget, const Probe& probe,
                       const Keep& keep) {
  constexpr double enough_decrease = 1e-4;
  constexpr double flat_enough = 0.9;
  LineSearch search;
  LinePoint best = start;
  // Once there is one, an acceptable step lies between it and the best.
  std::optional<LinePoint> bound;
  for (double distance = 1; budget > 0 && !search.is_flat && distance != best.distance; --budget) {
    const LinePoint point = probe(distance);
    const double limit = std::min(best.loss, start.loss + enough_decrease * distance * start.slope);
    if (point.is_finite() && point.slope > 0) search.turn = std::min(search.turn, distance);
    if (!point.is_finite() || point.loss > limit + noise) {
      bound = point;
    } else {
      keep();
      search.has_moved = true;
      search.is_flat = std::abs(point.slope) <= -flat_enough * start.slope;
      if (point.slope * (bound ? bound->distance - best.distance : 1) >= 0) bound = best;
      best = point;
    }
    distance = bound ? between(best, *bound) : 4 * distance;
  }
  return search;
}

/// How far rounding may set two nearby losses apart, from some at `spacing` along a line (More and
/// Wild, 2011). Their fourth differences are 70 times its variance, and keep changing their sign,
/// which those of a smooth curve do not. It is 0 if none shows.
template <class Probe>
double measure_noise(double spacing, const Probe& probe) {
  constexpr std::size_t order = 4;
  constexpr std::size_t count = 9;
  std::array<double, count + order> values{};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const LinePoint point = probe(spacing * static_cast<double>(i + 1));
    if (!point.is_finite()) return 0;
    values[i] = point.loss;
  }
  for (std::size_t size = values.size() - 1; size >= count; --size) {
    for (std::size_t i = 0; i < size; ++i) values[i] = values[i + 1] - values[i];
  }
  double squares = 0;
  int turns = 0;
  for (std::size_t i = 0; i < count; ++i) {
    squares += values[i] * values[i];
    turns += i > 0 && values[i] * values[i - 1] < 0 ? 1 : 0;
  }
  constexpr double deviations = 8;
  return turns < 2 ? 0 : deviations * std::sqrt(squares / (70 * count));
}

}  // namespace tfdsl::detail
