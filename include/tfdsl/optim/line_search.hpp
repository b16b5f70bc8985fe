#pragma once

// A search along a line for a step that meets the strong Wolfe conditions (Nocedal and Wright,
// 2006, section 3.5).

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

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

/// `probe(distance)` gives a `LinePoint`, and `keep()` is called after each that is the best so
/// far. Says whether there was any, within `budget` probes.
template <class Probe, class Keep>
bool search_line(const LinePoint& start, double distance, int budget, const Probe& probe,
                 const Keep& keep) {
  constexpr double enough_decrease = 1e-4;
  constexpr double flat_enough = 0.9;
  LinePoint best = start;
  // Once there is one, an acceptable step lies between it and the best.
  std::optional<LinePoint> bound;
  for (; budget > 0 && distance != best.distance; --budget) {
    const LinePoint point = probe(distance);
    if (!point.is_finite() || point.loss >= best.loss ||
        point.loss > start.loss + enough_decrease * distance * start.slope) {
      bound = point;
    } else {
      keep();
      if (std::abs(point.slope) <= -flat_enough * start.slope) return true;
      if (point.slope * (bound ? bound->distance - best.distance : 1) >= 0) bound = best;
      best = point;
    }
    distance = bound ? between(best, *bound) : 4 * distance;
  }
  return best.distance > 0;
}

}  // namespace tfdsl::detail
