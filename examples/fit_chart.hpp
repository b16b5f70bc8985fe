#pragma once

// Measured points and a curve through them, as SVG.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "chart.hpp"

namespace chart {

struct Points {
  std::vector<double> x, y;
};

/// 1, 2 or 5 times a power of 10, of which at most 8 fit into `span`.
inline double tick_for(double span) {
  const double unit = std::pow(10, std::floor(std::log10(span / 8)));
  if (span <= 16 * unit) return 2 * unit;
  return span <= 40 * unit ? 5 * unit : 10 * unit;
}

/// `measured.x` rises, and no `y` is negative.
inline std::string draw_fit(const Points& measured, const Points& fitted, std::string_view across,
                            std::string_view up) {
  const double first = measured.x.front();
  const double span = measured.x.back() - first;
  const double high =
      1.05 * std::max({1.0, std::ranges::max(measured.y), std::ranges::max(fitted.y)});
  const auto x_of = [&](double x) { return std::lerp(left, right, (x - first) / span); };
  const auto y_of = [&](double y) { return std::lerp(bottom, top, y / high); };

  std::string svg = frame(across, up);
  for (int i = 0; i <= 8; ++i) {
    const double x = (std::ceil(first / tick_for(span)) + i) * tick_for(span);
    const double y = i * tick_for(high);
    if (x <= first + span)
      svg += text(x_of(x), bottom + 18, fmt::format("{:.10g}", x), "text-anchor='middle'");
    if (y <= high) svg += rule(y_of(y), fmt::format("{:g}", y));
  }
  for (std::size_t i = 0; i < measured.x.size(); ++i) {
    svg += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='2.5' fill='#333333'/>\n",
                       x_of(measured.x[i]), y_of(measured.y[i]));
  }
  svg += "<polyline fill='none' stroke='#0072b2' stroke-width='1.6' points='";
  for (std::size_t i = 0; i < fitted.x.size(); ++i)
    svg += fmt::format("{:.1f},{:.1f} ", x_of(fitted.x[i]), y_of(fitted.y[i]));
  return svg + "'/>\n" + text(right + 10, top + 4, "measured", "fill='#333333'") +
         text(right + 10, top + 22, "fitted", "fill='#0072b2'") + "</svg>\n";
}

}  // namespace chart
