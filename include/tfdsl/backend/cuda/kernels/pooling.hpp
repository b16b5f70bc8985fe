#pragma once

#include "tfdsl/backend/cuda/kernels/windows.hpp"
#include "tfdsl/backend/cuda/runtime/memory.hpp"

namespace tfdsl::detail {
namespace gpu {

inline constexpr Source max_windows_source{"max_windows", windows_source, R"cuda(
KERNEL void max_windows(const Windows __grid_constant__ windows, const T* input, T* output,
                        T lowest) {
  const I own = thread_number(), channels = windows.channels;
  if (own >= windows.output_pixels() * channels) return;
  C best = convert<C>(lowest);
  windows.for_each_input(own / channels, [&](I, I pixel) {
    const C x = convert<C>(input[pixel * channels + own % channels]);
    if (best < x || !(x == x)) best = x;
  });
  output[own] = convert<T>(best);
}
)cuda"};

inline constexpr Source find_in_windows_source{"find_in_windows", windows_source, R"cuda(
KERNEL void find_in_windows(const Windows __grid_constant__ windows, const T* input,
                            const T* largest, U* positions) {
  const I own = thread_number(), channels = windows.channels;
  if (own >= windows.output_pixels() * channels) return;
  const C best = convert<C>(largest[own]);
  I found = -1;
  windows.for_each_input(own / channels, [&](I, I pixel) {
    const I at = pixel * channels + own % channels;
    const C x = convert<C>(input[at]);
    if (found < 0 && (x == best || !(x == x))) found = at;
  });
  positions[own] = found;
}
)cuda"};

inline constexpr Source unpool_source{"unpool", windows_source, R"cuda(
KERNEL void unpool(const Windows __grid_constant__ windows, const U* positions, const T* upstream,
                   T* gradient) {
  const I own = thread_number(), channels = windows.channels;
  if (own >= windows.input_pixels() * channels) return;
  C total = 0;
  windows.for_each_window(own / channels, [&](I, I window) {
    const I at = window * channels + own % channels;
    if (positions[at] == own) total += convert<C>(upstream[at]);
  });
  gradient[own] = convert<T>(total);
}
)cuda"};

}  // namespace gpu

template <class T>
void max_windows(On<Cuda> /*device*/, const Windows& windows, const T* input, T* output) {
  gpu::launch(gpu::max_windows_source, {data_type<T>, gpu::reach_of(windows)},
              gpu::output_size(windows), windows, input, output, gpu::Bits::of(lowest<T>));
}

template <class T>
void find_in_windows(On<Cuda> /*device*/, const Windows& windows, const T* input, const T* largest,
                     Index* positions) {
  gpu::launch(gpu::find_in_windows_source, {data_type<T>, gpu::reach_of(windows)},
              gpu::output_size(windows), windows, input, largest, positions);
}

template <class T>
void max_windows_gradient(On<Cuda> device, const Windows& windows, const T* input, const T* largest,
                          const T* upstream, T* gradient) {
  const gpu::Room positions(gpu::output_size(windows) * Index{sizeof(Index)});
  find_in_windows(device, windows, input, largest, positions.data<Index>());
  gpu::launch(gpu::unpool_source, {data_type<T>, gpu::reach_of(windows)}, gpu::input_size(windows),
              windows, positions.data(), upstream, gradient);
}

}  // namespace tfdsl::detail
