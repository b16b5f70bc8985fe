#pragma once

// What the examples draw in a terminal.

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

namespace terminal {

inline bool is_interactive() { return isatty(STDOUT_FILENO) != 0; }

/// Redraws one line until the work is done. A file or a pipe gets only the finished line.
inline void progress(std::string_view label, std::int64_t done, std::int64_t total,
                     std::string_view note) {
  if (done < total && !is_interactive()) return;
  constexpr std::int64_t width = 30;
  const std::string bar(static_cast<std::size_t>(width * done / total), '#');
  fmt::print("{}{} [{:.<{}}] {}{}", is_interactive() ? "\r\033[K" : "", label, bar, width, note,
             done < total ? "" : "\n");
  std::fflush(stdout);
}

/// One character cell for two pixels, one above the other, with brightness in [0, 1].
inline std::string cell(float upper, float lower) {
  const auto level = [](float brightness, int levels) {
    return std::clamp(static_cast<int>(brightness * static_cast<float>(levels)), 0, levels - 1);
  };
  if (is_interactive()) {
    constexpr int darkest_grey = 232;
    return fmt::format("\033[38;5;{};48;5;{}m▀\033[0m", darkest_grey + level(upper, 24),
                       darkest_grey + level(lower, 24));
  }
  return {" .:-=+*#%@"[level((upper + lower) / 2, 10)]};
}

}  // namespace terminal
