#pragma once

// A search along a line for a step that meets the strong Wolfe conditions (Nocedal and Wright,
// 2006, section 3.5).

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

namespace tfdsl::detail {

/// The loss and its slope at a distance along the line.
struct LinePoint {
  double distance;
  double loss;
  double slope;

  [[nodiscard]] bool is_finite() const { return std::isfinite(loss) && std::isfinite(slope); }
};

/// The minimum of the cubic through two points, kept clear of both. If the far one is not finite,
/// it backs off most of the way.
inline double between(const LinePoint& near, const LinePoint& far) {
  const double width = far.distance - near.distance;
  if (!far.is_finite()) return near.distance + width / 4;
  const double d1 = near.slope + far.slope - 3 * (far.loss - near.loss) / width;
  const double d2 = std::copysign(std::sqrt(d1 * d1 - near.slope * far.slope), width);
  const double share = 1 - (far.slope + d2 - d1) / (far.slope - near.slope + 2 * d2);
  return near.distance + width * (std::isnan(share) ? 0.5 : std::clamp(share, 0.1, 0.9));
}

struct LineSearch {
  /// Whether some step was kept, and whether the slope there is flat enough.
  bool has_moved = false;
  bool is_flat = false;
  /// The least distance at which the loss was seen to rise.
  double turn = std::numeric_limits<double>::infinity();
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
    if (point.is_finite() && point.slope >= 0) search.turn = std::min(search.turn, distance);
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

}  // namespace tfdsl::detail
