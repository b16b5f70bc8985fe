#pragma once

#include <algorithm>
#include <span>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/networks/windows.hpp"
#include "tfdsl/backend/cpu/simd/evaluate.hpp"
#include "tfdsl/formula/functions.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

/// `f(offset of an output pixel, offsets of its window's input pixels)`.
template <class F>
[[gnu::flatten]] void for_each_pool(const Windows& windows, Index begin, Index end,
                                    const F& shared) {
  // Copies, which the stores cannot alias, stay in registers.
  const F f = shared;
  const Index channels = windows.channels;
  const Slide wide = windows.slides[2];
  const Scratch<Index> room(std::min(windows.taps(), windows.inputs()));
  while (begin < end) {
    const std::span<Index> pixels = [&] {
      Index* next = room.data();
      WindowCursor(windows, begin).each_tap([&](Index /*tap*/, Index pixel) {
        *next++ = pixel * channels;
      });
      return std::span(room.data(), next);
    }();
    // Along a line, the windows that are clear of the padding are alike.
    Index origin = begin % wide.output * wide.stride - wide.before;
    const bool starts_inside = origin >= 0;
    const Index stop = std::min(end, begin - begin % wide.output + wide.output);
    do {
      f(begin * channels, pixels);
      for (Index& pixel : pixels) pixel += wide.stride * channels;
      origin += wide.stride;
    } while (++begin < stop && starts_inside && origin + wide.span() <= wide.input);
  }
}

/// How far the pixels of a window lie from those of the window below it. The processor does not
/// foresee reads that go back and forth between lines, so those are asked for.
inline Index to_next_line(const Windows& windows) {
  return windows.slides[1].stride * windows.slides[2].input * windows.channels;
}

/// Zeroes the pixels of an image that lie past its last windows.
template <class T>
void clear_margins(const Windows& windows, T* image) {
  const auto& [deep, high, wide] = windows.slides;
  const auto reach = [](const Slide& own) {
    return std::clamp<Index>(own.output * own.stride - own.before, 0, own.input);
  };
  for (Index d = 0; d < deep.input; ++d) {
    for (Index h = 0; h < high.input; ++h, image += wide.input * windows.channels) {
      const Index covered = d < reach(deep) && h < reach(high) ? reach(wide) : 0;
      fill_run(image + covered * windows.channels, (wide.input - covered) * windows.channels, T{});
    }
  }
}

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

template <class T>
void max_windows(On<Cpu> /*device*/, const Windows& windows, const T* input, T* output) {
  const Index ahead = cpu::to_next_line(windows);
  const auto take_largest = [=, channels = windows.channels](Index row,
                                                             std::span<const Index> pixels) {
    cpu::for_each_place<T>(channels, [&](cpu::Place<T> at) {
      cpu::Lanes<T> best = cpu::splat(lowest<T>);
      for (const Index pixel : pixels) {
        at.prefetch(input + pixel + ahead);
        best = cpu::apply_function<T, formula::Maximum>(best, at.load(input + pixel));
      }
      at.store(output + row, best);
    });
  };
  cpu::parallel_for(
      windows.batch * windows.outputs(), cpu::grain_for(windows.taps() * windows.channels),
      [&](Index begin, Index end) { cpu::for_each_pool(windows, begin, end, take_largest); });
}

/// Adds each of `upstream` to the first element of its window that is the `largest`, or NaN.
template <class T>
void max_windows_gradient(On<Cpu> /*device*/, const Windows& windows, const T* input,
                          const T* largest, const T* upstream, T* gradient) {
  using cpu::compute;
  const auto all = [&](auto test) { return std::ranges::all_of(windows.slides, test); };
  const bool overlap = !all([](const Slide& own) { return own.stride >= own.span(); });
  const bool abut =
      all([](const Slide& own) { return own.stride == own.size && own.size == own.span(); });
  const Index ahead = cpu::to_next_line(windows);
  const auto unpool = [=, channels = windows.channels](Index row, std::span<const Index> pixels) {
    cpu::for_each_place<T>(channels, [&](cpu::Place<T> at) {
      const cpu::Lanes<T> best = at.load(largest + row);
      const cpu::Lanes<T> nothing = cpu::splat(T{});
      cpu::Lanes<T> unclaimed = at.load(upstream + row);
      for (const Index pixel : pixels) {
        at.prefetch(input + pixel + ahead);
        at.prefetch(gradient + pixel + ahead);
        const cpu::Lanes<T> x = at.load(input + pixel);
        const auto wins = compute(formula::Or{}, x == best,
                                  compute(formula::Not{}, compute(formula::Equal{}, x, x)));
        const cpu::Lanes<T> share = compute(formula::Where{}, wins, unclaimed, nothing);
        at.store(gradient + pixel, overlap ? at.load(gradient + pixel) + share : share);
        unclaimed = compute(formula::Where{}, wins, nothing, unclaimed);
      }
    });
  };
  // Windows may overlap within an image, so threads divide the images.
  const Index size = windows.inputs() * windows.channels;
  cpu::parallel_for(windows.batch, cpu::grain_for(size), [&](Index begin, Index end) {
    for (Index image = begin; image < end; ++image) {
      T* const own = gradient + image * size;
      abut ? cpu::clear_margins(windows, own) : cpu::fill_run(own, size, T{});
      cpu::for_each_pool(windows, image * windows.outputs(), (image + 1) * windows.outputs(),
                         unpool);
    }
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
        const Index wins = -(Index{formula::Equal::scalar(x[c], best[c])} |
                             Index{!formula::Equal::scalar(x[c], x[c])}) &
                           (found[c] >> 63);
        found[c] += wins & (pixel * channels + c + 1);
      }
    });
  });
}

}  // namespace tfdsl::detail
