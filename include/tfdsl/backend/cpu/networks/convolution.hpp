#pragma once

// A convolution is a matrix product whose left side is never laid out: an element's address is that
// of its window plus that of its tap. Only padding is copied, a few images at a time. Images are
// grouped by the sizes alone, so the thread count changes no sum's order.

#include <algorithm>
#include <numeric>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/maps/reduce.hpp"
#include "tfdsl/backend/cpu/networks/depthwise.hpp"
#include "tfdsl/backend/cpu/networks/patches.hpp"
#include "tfdsl/backend/cpu/products/gemm.hpp"
#include "tfdsl/backend/cpu/simd/long_sum.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

/// Enough that their windows pay for packing the filter.
inline Index images_at_once(const Windows& windows) {
  constexpr Index least_rows = 384;
  return divide_up(windows.batch,
                   divide_up(windows.batch, divide_up(least_rows, windows.outputs())));
}

/// Where the pixels of [batch, depth, height, width, channels] lie, with one of a slide's sizes.
inline Layout pixels_of(const Windows& windows, Index Slide::* size, Index channels) {
  const auto& [deep, high, wide] = windows.slides;
  Layout layout =
      row_major(extents_of(windows.batch, deep.*size, high.*size, wide.*size, channels));
  layout.extents.rank = layout.strides.rank = 4;
  return layout;
}

/// The channels of each window go to one of the `pixels` of `output`.
template <class T>
[[gnu::noinline]] void correlate(const Windows& windows, Index filters, const T* input,
                                 const T* filter, const T* bias, T* output, const Layout& pixels,
                                 const PackedMatrix* packed = nullptr,
                                 const Epilogue* epilogue = nullptr) {
  const Index group = images_at_once(windows);
  const bool is_large =
      is_worth_threads(pixels.extents.count() * filters, windows.taps() * windows.channels);
  parallel_jobs(divide_up(windows.batch, group), is_large, [&](Index job) {
    const Index first = job * group;
    const Index images = std::min(group, windows.batch - first);
    const Patches<T> patches(windows, input, first, images);
    const Offsets sources(patches.corners());
    const Offsets targets({pixels.extents.with(0, images), pixels.strides, pixels.offset});
    const Runs taps(patches.taps());
    Multiplication<T> product{{patches.data(), 0, sources.data()},
                              taps.path(),
                              {filter, filters, 1},
                              {output + first * pixels.strides[0], 0, targets.data()},
                              images * windows.outputs(),
                              filters,
                              bias};
    product.epilogue = epilogue;
    if (!multiplied_by(packed, product)) multiply_deep(product);
  });
}

/// Along one axis, the input positions `phase`, `phase + stride`, ... meet the same taps. Their
/// gradient is a convolution of the output's with those taps, backwards.
struct Phase {
  Slide slide;
  Index last_tap;
  Index tap_step;

  Phase(const Slide& own, Index phase) : tap_step(own.stride / std::gcd(own.stride, own.dilation)) {
    const auto distance = [&](Index tap) { return tap * own.dilation - own.before - phase; };
    for (last_tap = own.size - 1; last_tap >= 0 && distance(last_tap) % own.stride != 0;)
      --last_tap;
    slide = {.input = own.output,
             .size = last_tap < 0 ? 0 : last_tap / tap_step + 1,
             .dilation = tap_step * own.dilation / own.stride,
             .before = distance(last_tap) / own.stride,
             .output = divide_up(own.input - phase, own.stride)};
  }
};

template <class T>
void convolve_to_input(const Convolution<T>& job, const T* filter, const T* output, T* input) {
  const Windows& windows = job.windows;
  const auto& [deep, high, wide] = windows.slides;
  const Layout taps =
      row_major(extents_of(deep.size, high.size, wide.size, windows.channels * job.filters));
  const auto count = [](const Slide& own) { return std::min(own.stride, own.input); };
  const Extents phases = extents_of(count(deep), count(high), count(wide));
  // With a stride, some positions may meet no tap.
  if (deep.stride > 1 || high.stride > 1 || wide.stride > 1) {
    fill(On<Cpu>{}, input, windows.batch * windows.inputs() * windows.channels, T{});
  }
  const Scratch<T> turned(taps.extents.count());
  for (Index number = 0; number < phases.count(); ++number) {
    Windows backwards{windows.batch, job.filters, {}};
    Layout pixels = pixels_of(windows, &Slide::input, windows.channels);
    Layout view{extents_of(0, 0, 0, job.filters, windows.channels),
                extents_of(0, 0, 0, 1, job.filters)};
    for (int axis = 0; axis < max_spatial_axes; ++axis) {
      const Index start = number / phases.count(axis + 1, phases.rank) % phases[axis];
      const Phase phase(windows.slides[axis], start);
      backwards.slides[axis] = phase.slide;
      view.extents[axis] = phase.slide.size;
      view.strides[axis] = -phase.tap_step * taps.strides[axis];
      view.offset += phase.last_tap * taps.strides[axis];
      pixels.extents[axis + 1] = phase.slide.output;
      pixels.offset += start * pixels.strides[axis + 1];
      pixels.strides[axis + 1] *= windows.slides[axis].stride;
    }
    if (backwards.taps() == 0) continue;
    read_view(On<Cpu>{}, filter, view, turned.data());
    correlate<T>(backwards, windows.channels, output, turned.data(), nullptr, input, pixels);
  }
}

/// Sums a few parts of the batch apart, and then the parts.
template <class T>
void convolve_to_filter(const Convolution<T>& job, const T* input, const T* output, T* filter) {
  constexpr Index partial_elements = Index{1} << 19;
  const Windows& windows = job.windows;
  const Index rows = windows.taps() * windows.channels;
  const Index size = rows * job.filters;
  const Index group = images_at_once(windows);
  const Index parts =
      std::min(divide_up(windows.batch, group), std::clamp<Index>(partial_elements / size, 1, 16));
  const Scratch<T> sums(parts > 1 ? parts * size : 0);
  const auto sum_images = [&](Range images, T* to) {
    for (Index first = images.begin; first < images.end; first += group) {
      const Patches<T> patches(windows, input, first, std::min(group, images.end - first));
      const Offsets taps(patches.taps());
      const Runs corners(patches.corners());
      multiply_deep<T>({{patches.data(), 0, taps.data()},
                        corners.path(),
                        {output + first * windows.outputs() * job.filters, job.filters, 1},
                        {to, job.filters},
                        rows,
                        job.filters,
                        nullptr,
                        first > images.begin});
    }
  };
  parallel_jobs(parts, is_worth_threads(size, windows.batch * windows.outputs()), [&](Index part) {
    sum_by_halves(share(windows.batch, 1, part, parts),
                  divide_up(deepest_product, windows.outputs()), size,
                  parts > 1 ? sums.data() + part * size : filter, sum_images);
  });
  if (parts > 1) reduce<formula::Add>(On<Cpu>{}, Fold<T>{sums.data(), filter, 1, parts, size}, T{});
}

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

/// None of the three tensors is empty.
template <class T>
void convolve(On<Cpu> /*device*/, const Convolution<T>& job, const T* a, const T* b, T* result) {
  if (job.is_depthwise) return cpu::convolve_apart(job, a, b, result);
  if (job.wanted == ConvolutionPart::input) return cpu::convolve_to_input(job, a, b, result);
  if (job.wanted == ConvolutionPart::filter) return cpu::convolve_to_filter(job, a, b, result);
  cpu::correlate(job.windows, job.filters, a, b, job.bias, result,
                 cpu::pixels_of(job.windows, &Slide::output, job.filters), job.packed,
                 job.epilogue);
}

}  // namespace tfdsl::detail
