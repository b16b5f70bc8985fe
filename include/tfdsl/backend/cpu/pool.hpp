#pragma once

#include <algorithm>

#include "tfdsl/backend/cpu/evaluate.hpp"
#include "tfdsl/backend/cpu/windows.hpp"
#include "tfdsl/backend/primitives.hpp"
#include "tfdsl/formula/functions.hpp"

namespace tfdsl::detail {

template <class T>
void max_windows(On<Cpu> /*device*/, const Windows& windows, const T* input, T* output) {
  const Index channels = windows.channels;
  const auto larger = [](const auto& a, const auto& b) {
    return cpu::apply_function<T, formula::Maximum>(a, b);
  };
  cpu::for_each_window(windows, [&](Index row, const cpu::WindowCursor& window) {
    T* best = output + row * channels;
    cpu::fill_run(best, channels, lowest<T>);
    window.each_tap([&](Index /*tap*/, Index pixel) {
      cpu::map_run(larger, best, channels, best, input + pixel * channels);
    });
  });
}

/// For each of the `largest`, the position in `input` of its window's first element of that value.
template <class T>
void find_in_windows(On<Cpu> /*device*/, const Windows& windows, const T* input, const T* largest,
                     Index* positions) {
  const Index channels = windows.channels;
  cpu::for_each_window(windows, [&](Index row, const cpu::WindowCursor& window) {
    const T* best = largest + row * channels;
    Index* found = positions + row * channels;
    std::fill_n(found, channels, -1);
    window.each_tap([&](Index /*tap*/, Index pixel) {
      const T* x = input + pixel * channels;
      for (Index c = 0; c < channels; ++c) {
        // All ones for the first that is not less, which may be NaN: a branch would be
        // mispredicted.
        const Index wins = -(Index{x[c] == best[c]} | Index{!formula::Equal::scalar(x[c], x[c])}) &
                           (found[c] >> 63);
        found[c] += wins & (pixel * channels + c + 1);
      }
    });
  });
}

}  // namespace tfdsl::detail
