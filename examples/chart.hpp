#pragma once

// Curves of positive values on a logarithmic scale, as an SVG file.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace chart {

// The edges of the plot.
inline constexpr double left = 64;
inline constexpr double right = 640;
inline constexpr double top = 36;
inline constexpr double bottom = 420;

struct Curve {
  std::string name;
  std::vector<double> values;
};

inline std::string text(double x, double y, std::string_view words, std::string_view attributes) {
  std::string escaped;
  for (const char letter : words) {
    escaped +=
        letter == '<' || letter == '&' ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return fmt::format("<text x='{:.0f}' y='{:.0f}' {}>{}</text>\n", x, y, attributes, escaped);
}

/// The start of the file, with the names of the axes.
inline std::string frame(std::string_view across, std::string_view up) {
  return "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 770 470' font-family='sans-serif' "
         "font-size='13'>\n"
         "<rect width='770' height='470' fill='white'/>\n" +
         text(left - 44, top - 16, up, "") +
         text((left + right) / 2, bottom + 40, across, "text-anchor='middle'");
}

/// A line across the plot, with its value.
inline std::string rule(double y, std::string_view label) {
  return fmt::format("<path d='M{} {:.0f}H{}' stroke='#ddd'/>\n", left, y, right) +
         text(left - 8, y + 4, label, "text-anchor='end'");
}

/// The curves have the same length, and are named at their ends.
inline std::string draw(std::vector<Curve> curves, std::string_view across, std::string_view up) {
  std::ranges::sort(curves, std::greater(), [](const Curve& curve) { return curve.values.back(); });
  const int high = static_cast<int>(std::ceil(std::log10(curves.front().values.front())));
  const int low =
      std::min(static_cast<int>(std::floor(std::log10(curves.back().values.back()))), high - 1);
  const std::size_t length = curves.front().values.size();
  const auto x_of = [&](std::size_t i) {
    return std::lerp(left, right, static_cast<double>(i) / static_cast<double>(length));
  };
  const auto y_of = [&](double power) {
    return std::lerp(top, bottom, std::clamp((high - power) / (high - low), 0.0, 1.0));
  };

  std::string svg = frame(across, up);
  for (int power = low; power <= high; ++power)
    svg += rule(y_of(power), fmt::format("1e{}", power));
  for (std::size_t i = 0; i <= 6; ++i) {
    svg += text(x_of(length * i / 6), bottom + 18, std::to_string(length * i / 6),
                "text-anchor='middle'");
  }

  constexpr std::string_view colours[] = {"#0072b2", "#d55e00", "#009e73", "#aa4499",
                                          "#997700", "#333333", "#cc3344"};
  double label = 0;
  for (std::size_t number = 0; const auto& [name, values] : curves) {
    const std::string_view colour = colours[number++ % std::size(colours)];
    svg += fmt::format("<polyline fill='none' stroke='{}' stroke-width='1.3' points='", colour);
    for (std::size_t i = 0; i < length; i += 3) {
      svg += fmt::format("{:.0f},{:.1f} ", x_of(i), y_of(std::log10(values[i])));
    }
    label = std::max(label + 14, y_of(std::log10(values.back())) + 4);
    svg += "'/>\n" + text(right + 6, label, name, fmt::format("fill='{}'", colour));
  }
  return svg + "</svg>\n";
}

inline void write(const std::string& path, const std::string& svg) {
  std::ofstream file(path);
  if (!(file << svg << std::flush)) throw std::runtime_error("cannot write " + path);
}

}  // namespace chart
