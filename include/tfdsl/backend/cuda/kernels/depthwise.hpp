#pragma once

// A convolution that keeps the channels apart has no product in it, and runs along the channels.

#include "tfdsl/backend/cuda/kernels/reduce.hpp"
#include "tfdsl/backend/cuda/kernels/windows.hpp"

namespace tfdsl::detail::gpu {

/// From the input to the output, or from the output's gradient to the input's.
inline constexpr Source depthwise_source{"depthwise", windows_source, R"cuda(
KERNEL void depthwise(const Windows __grid_constant__ windows, const T* from, const T* filter,
                      T* to, bool to_output) {
  const I own = thread_number(), channels = windows.channels, channel = own % channels;
  if (own >= (to_output ? windows.output_pixels() : windows.input_pixels()) * channels) return;
  T total = 0;
  const auto join = [&](I tap, I pixel) {
    total = fma(from[pixel * channels + channel], filter[tap * channels + channel], total);
  };
  to_output ? windows.for_each_input(own / channels, join)
            : windows.for_each_window(own / channels, join);
  to[own] = total;
}
)cuda"};

inline constexpr Source depthwise_filter_source{"depthwise_filter", windows_source, R"cuda(
KERNEL void depthwise_filter(const Windows __grid_constant__ windows, const T* input,
                             const T* output, I parts, I piece, T* sums) {
  const I own = thread_number(), channels = windows.channels, channel = own % channels;
  const I tap = own / channels % windows.taps(), part = own / channels / windows.taps();
  if (part >= parts) return;
  T total = 0;
  for (I window = part * piece; window < smaller((part + 1) * piece, windows.output_pixels());
       ++window) {
    const I pixel = windows.input_at(window, tap);
    if (pixel >= 0)
      total = fma(input[pixel * channels + channel], output[window * channels + channel], total);
  }
  sums[own] = total;
}
)cuda"};

/// As `convolve`.
inline void convolve_apart(DataType dtype, const Convolution<void>& job, const void* a,
                           const void* b, void* result) {
  const Windows& windows = job.windows;
  const Variant variant{dtype, reach_of(windows)};
  if (job.wanted == ConvolutionPart::output) {
    return launch(depthwise_source, variant, output_size(windows), windows, a, b, result, true);
  }
  if (job.wanted == ConvolutionPart::input) {
    return launch(depthwise_source, variant, input_size(windows), windows, b, a, result, false);
  }
  const Index size = windows.taps() * windows.channels;
  const Index pixels = windows.batch * windows.outputs();
  const Index piece = std::max<Index>(divide_up(pixels, divide_up(Index{1} << 19U, size)), 32);
  const Index parts = divide_up(pixels, piece);
  const Room sums(parts * size * size_of(dtype));
  launch(depthwise_filter_source, variant, parts * size, windows, a, b, parts, piece, sums.data());
  add_up(dtype, sums.data(), result, parts, size);
}

}  // namespace tfdsl::detail::gpu
