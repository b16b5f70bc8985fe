#pragma once

// A path among obstacles and goals, seen from above, as an SVG file.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "chart.hpp"

namespace chart {

struct Disc {
  double x, y;
  double radius = 0;
};

/// It shows 12 by 8 metres, from one metre before the origin.
inline std::string draw_path(const std::vector<Disc>& path, std::span<const Disc> obstacles,
                             std::span<const Disc> goals) {
  constexpr double scale = (right - left) / 12;
  const auto x_of = [](double x) { return left + scale * (x + 1); };
  const auto y_of = [](double y) { return bottom - scale * (y + 1); };
  std::string svg = frame("Metres east", "Metres north");
  for (int metres = 0; metres <= 10; metres += 2) {
    svg += text(x_of(metres), bottom + 18, std::to_string(metres), "text-anchor='middle'");
    if (metres <= 6) svg += rule(y_of(metres), std::to_string(metres));
  }
  const auto circle = [&](const Disc& disc, std::string_view colour) {
    return fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='{:.1f}' fill='{}'/>\n", x_of(disc.x),
                       y_of(disc.y), scale * disc.radius, colour);
  };
  for (const Disc& obstacle : obstacles) svg += circle(obstacle, "#999");
  for (int number = 0; const Disc& goal : goals) {
    svg += circle(goal, "#8fd3b6") + text(x_of(goal.x + goal.radius) + 4, y_of(goal.y) + 4,
                                          fmt::format("Goal {}", ++number), "");
  }
  svg += "<polyline fill='none' stroke='#0072b2' stroke-width='2' points='";
  for (const Disc& point : path) svg += fmt::format("{:.1f},{:.1f} ", x_of(point.x), y_of(point.y));
  return svg + "'/>\n" + text(x_of(0) - 4, y_of(0) + 16, "Start", "text-anchor='middle'") +
         "</svg>\n";
}

}  // namespace chart
