#pragma once

// A convolution that keeps the channels apart has no product in it, and runs along the channels.

#include <algorithm>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/maps/reduce.hpp"
#include "tfdsl/backend/cpu/networks/windows.hpp"
#include "tfdsl/backend/cpu/simd/long_sum.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

/// The output, for windows with so many taps that they need a `Total`.
template <class T>
void sum_large_windows(const Windows& windows, const T* input, const T* filter, T* output) {
  const Index channels = windows.channels;
  for_each_window(windows, [&](Index row, const WindowCursor& window) {
    const Scratch<Total<T>> room(channels);
    Total<T>* const totals = room.data();
    std::fill_n(totals, channels, Total<T>{});
    window.each_tap([&](Index tap, Index pixel) {
      for_each_index(channels, [&](Index c) {
        const T term = multiply(input[pixel * channels + c], filter[tap * channels + c]);
        totals[c] = add(totals[c], convert<Total<T>>(term));
      });
    });
    copy_run(totals, output + row * channels, channels);
  });
}

/// As `convolve`.
template <class T>
void convolve_apart(const Convolution<T>& job, const T* a, const T* b, T* result) {
  const Windows& windows = job.windows;
  const Index channels = windows.channels;
  const Index outputs = windows.outputs();
  const Index rows = windows.batch * outputs;
  const Index size = windows.taps() * channels;
  // Each tap of some windows joins the channels of an input pixel, a tap and an output pixel.
  const auto add_products = [&](Index begin, Index end, T* sums) {
    for_each_window(windows, begin, end, [&](Index row, const WindowCursor& window) {
      window.each_tap([&](Index tap, Index pixel) {
        const Index at[] = {pixel * channels, tap * channels, row * channels};
        const auto own = static_cast<int>(job.wanted);
        map_run(multiply_then_add, sums + at[own], channels, a + at[own == 0 ? 1 : 0],
                b + at[own == 2 ? 1 : 2], sums + at[own]);
      });
    });
  };
  if (job.wanted == ConvolutionPart::output && windows.taps() > short_sum) {
    sum_large_windows(windows, a, b, result);
  } else if (job.wanted == ConvolutionPart::output) {
    parallel_for(rows, grain_for(size), [&](Index begin, Index end) {
      fill_run(result + begin * channels, (end - begin) * channels, T{});
      add_products(begin, end, result);
    });
  } else if (job.wanted == ConvolutionPart::input) {
    // Windows overlap within an image, so threads divide the images.
    const Index image = windows.inputs() * channels;
    parallel_for(windows.batch, grain_for(outputs * size), [&](Index begin, Index end) {
      fill_run(result + begin * image, (end - begin) * image, T{});
      add_products(begin * outputs, end * outputs, result);
    });
  } else {
    const Index parts = std::clamp<Index>(rows / std::max<Index>(grain_for(size), 64), 1, 32);
    const Scratch<T> sums(parts * size);
    parallel_tasks(parts, team.size(), [&](Index part, int /*member*/) {
      sum_by_halves(share(rows, 1, part, parts), short_sum, size, sums.data() + part * size,
                    [&](Range some, T* to) {
                      fill_run(to, size, T{});
                      add_products(some.begin, some.end, to);
                    });
    });
    reduce<formula::Add>(On<Cpu>{}, Fold<T>{sums.data(), result, 1, parts, size}, T{});
  }
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET
