#pragma once

// A convolution as a product: each window is copied out as a row of patches, [taps * channels],
// some images at a time.

#include "tfdsl/backend/cuda/kernels/depthwise.hpp"
#include "tfdsl/backend/cuda/kernels/gemm.hpp"

namespace tfdsl::detail {
namespace gpu {

inline constexpr Source patches_source{"cut_patches", windows_source, R"cuda(
KERNEL void cut_patches(const Windows __grid_constant__ windows, const T* input, T* patches) {
  const I own = thread_number(), channels = windows.channels, taps = windows.taps();
  if (own >= windows.output_pixels() * taps * channels) return;
  const I pixel = windows.input_at(own / channels / taps, own / channels % taps);
  patches[own] = pixel >= 0 ? input[pixel * channels + own % channels] : T(0);
}
)cuda"};

inline constexpr Source add_patches_source{"add_patches", windows_source, R"cuda(
KERNEL void add_patches(const Windows __grid_constant__ windows, const T* patches, T* input) {
  const I own = thread_number(), channels = windows.channels, taps = windows.taps();
  if (own >= windows.input_pixels() * channels) return;
  T total = 0;
  windows.for_each_window(own / channels, [&](I tap, I window) {
    total += patches[(window * taps + tap) * channels + own % channels];
  });
  input[own] = total;
}
)cuda"};

/// Some images of a convolution, with room for their patches.
class Patches {
 public:
  Patches(DataType dtype, const Windows& windows)
      : dtype_(dtype),
        windows_(windows),
        rows_(windows.batch * windows.outputs()),
        width_(windows.taps() * windows.channels),
        are_pixels_(std::ranges::all_of(windows.slides,
                                        [](const Slide& own) {
                                          return own.size == 1 && own.stride == 1 &&
                                                 own.input == own.output;
                                        })),
        room_(are_pixels_ ? 0 : rows_ * width_ * size_of(dtype)) {}

  void to_output(const void* input, const void* filter, const void* bias, Index filters,
                 void* output) const {
    multiply({{cut(input), width_},
              {filter, filters},
              {output, filters},
              rows_,
              filters,
              width_,
              1,
              0,
              bias},
             dtype_);
  }

  void to_filter(const void* input, const void* output, Index filters, void* filter,
                 bool adds) const {
    multiply({{cut(input), width_},
              {output, filters},
              {filter, filters},
              width_,
              filters,
              rows_,
              1,
              Gemm::transpose_a | (adds ? Gemm::accumulate : Gemm::plain)},
             dtype_);
  }

  void to_input(const void* filter, const void* output, Index filters, void* input) const {
    multiply({{output, filters},
              {filter, filters},
              {are_pixels_ ? input : room_.data(), width_},
              rows_,
              width_,
              filters,
              1,
              Gemm::transpose_b},
             dtype_);
    if (are_pixels_) return;
    launch(add_patches_source, {dtype_, reach()}, input_size(windows_), windows_, room_.data(),
           input);
  }

 private:
  [[nodiscard]] Index reach() const { return std::max(reach_of(windows_), rows_ * width_); }

  const void* cut(const void* input) const {
    if (are_pixels_) return input;
    Windows in_words = windows_;
    const Index word = common_size(widest_load, input, windows_.channels * size_of(dtype_));
    in_words.channels = windows_.channels * size_of(dtype_) / word;
    launch(patches_source, {word_of(word), reach()}, output_size(in_words) * windows_.taps(),
           in_words, input, room_.data());
    return room_.data();
  }

  DataType dtype_;
  Windows windows_;
  Index rows_;
  Index width_;
  /// Whether each window is one pixel, so that the input is its own patches.
  bool are_pixels_;
  Room room_;
};

/// Another library's `convolve`, which says whether it took the job.
using Convolver = bool (*)(DataType, const Convolution<void>&, const void*, const void*, void*);
[[gnu::visibility("default")]] inline constinit std::atomic<Convolver> other_convolver{nullptr};

[[gnu::noinline]] inline void convolve_any(DataType dtype, const Convolution<void>& job,
                                           const void* a, const void* b, void* result) {
  if (job.is_depthwise) return convolve_apart(dtype, job, a, b, result);
  if (const Convolver other = other_convolver) {
    if (other(dtype, job, a, b, result)) return;
    ++Locked()->fallbacks().convolutions;
  }
  Windows some = job.windows;
  const Index at_once =
      std::max<Index>(process.scratch_limit / (some.outputs() * some.taps() * some.channels), 1);
  for (Index image = 0; image < job.windows.batch; image += at_once) {
    some.batch = std::min(at_once, job.windows.batch - image);
    const Patches patches(dtype, some);
    const Index input = image * some.inputs() * some.channels * size_of(dtype);
    const Index output = image * some.outputs() * job.filters * size_of(dtype);
    if (job.wanted == ConvolutionPart::output) {
      patches.to_output(advanced(a, input), b, job.bias, job.filters, advanced(result, output));
    } else if (job.wanted == ConvolutionPart::filter) {
      patches.to_filter(advanced(a, input), advanced(b, output), job.filters, result, image > 0);
    } else {
      patches.to_input(a, advanced(b, output), job.filters, advanced(result, input));
    }
  }
}

}  // namespace gpu

template <class T>
void convolve(On<Cuda> /*device*/, const Convolution<T>& job, const T* a, const T* b, T* result) {
  gpu::convolve_any(data_type<T>,
                    {job.windows, job.filters, job.is_depthwise, job.wanted, job.bias}, a, b,
                    result);
}

}  // namespace tfdsl::detail
