#pragma once

// A convolution is a matrix product with the windows' patches, which are laid out a block of rows
// at a time. Blocks are cut by the sizes alone, so the thread count changes no sum's order.

#include <algorithm>

#include "tfdsl/backend/cpu/gemm.hpp"
#include "tfdsl/backend/cpu/reduce.hpp"
#include "tfdsl/backend/cpu/windows.hpp"
#include "tfdsl/backend/primitives.hpp"

namespace tfdsl::detail {
namespace cpu::inline TFDSL_INSTRUCTION_SET {

template <class T>
class Convolver {
 public:
  explicit Convolver(const Convolution<T>& job)
      : job_(job),
        windows_(job.windows),
        channels_(windows_.channels),
        depth_(windows_.taps() * channels_),
        rows_(windows_.batch * windows_.outputs()),
        block_(std::max(least_block, patch_elements / depth_ / tile_rows * tile_rows)) {}

  void to_output(const T* input, const T* filter, T* output) const {
    parallel_for(rows_, block_, [&](Index begin, Index end) {
      if (job_.is_depthwise) {
        fill_run(output + begin * channels_, (end - begin) * channels_, T{});
        return each_tap(begin, end, [&](Index row, Index tap, Index pixel) {
          add_product(output + row, input + pixel, filter + tap);
        });
      }
      each_block(begin, end, [&](Index first, Index count, T* patches) {
        read_patches(input, first, count, patches);
        gemm(On<Cpu>{}, Product<T>{patches, filter, nullptr, output + first * job_.filters, 1,
                                   count, job_.filters, depth_, false, false});
      });
    });
  }

  /// Windows overlap within an image, so threads divide the images.
  void to_input(const T* filter, const T* output, T* input) const {
    const Index outputs = windows_.outputs();
    const Index image = windows_.inputs() * channels_;
    parallel_for(windows_.batch, divide_up(block_, outputs), [&](Index begin, Index end) {
      fill_run(input + begin * image, (end - begin) * image, T{});
      if (job_.is_depthwise) {
        return each_tap(begin * outputs, end * outputs, [&](Index row, Index tap, Index pixel) {
          add_product(input + pixel, output + row, filter + tap);
        });
      }
      each_block(begin * outputs, end * outputs, [&](Index first, Index count, T* patches) {
        gemm(On<Cpu>{}, Product<T>{output + first * job_.filters, filter, nullptr, patches, 1,
                                   count, depth_, job_.filters, false, true});
        add_patches(patches, first, count, input);
      });
    });
  }

  /// Sums a few parts of the rows apart, and then the parts.
  void to_filter(const T* input, const T* output, T* filter) const {
    const Index size = job_.is_depthwise ? depth_ : depth_ * job_.filters;
    const Index most_parts = std::clamp<Index>(partial_elements / size, 1, 32);
    const Index part = round_up(divide_up(rows_, most_parts), block_);
    const Index parts = divide_up(rows_, part);
    const Shared<Buffer> buffer = allocate<T>(On<Cpu>{}, parts * size);
    T* const sums = static_cast<T*>(buffer->data);
    parallel_tasks(parts, team.size(), [&](Index task, int /*member*/) {
      T* const sum = sums + task * size;
      const Index end = std::min(rows_, (task + 1) * part);
      fill_run(sum, size, T{});
      if (job_.is_depthwise) {
        return each_tap(task * part, end, [&](Index row, Index tap, Index pixel) {
          add_product(sum + tap, input + pixel, output + row);
        });
      }
      const Shared<Buffer> term = allocate<T>(On<Cpu>{}, size);
      each_block(task * part, end, [&](Index first, Index count, T* patches) {
        read_patches(input, first, count, patches);
        T* const product = static_cast<T*>(term->data);
        gemm(On<Cpu>{}, Product<T>{patches, output + first * job_.filters, nullptr, product, 1,
                                   depth_, job_.filters, count, true, false});
        map_run(add, sum, size, sum, product);
      });
    });
    reduce<formula::Add>(On<Cpu>{}, Fold<T>{sums, filter, 1, parts, size}, T{});
  }

 private:
  /// A block of patches stays in the second-level cache, unless it would have too few rows to pay
  /// for packing the filter.
  static constexpr Index patch_elements = Index{192} * 1024 / sizeof(T);
  static constexpr Index least_block = 192;
  static constexpr Index partial_elements = Index{1} << 21;

  template <class F>
  void each_block(Index begin, Index end, F f) const {
    const Shared<Buffer> patches = allocate<T>(On<Cpu>{}, std::min(block_, end - begin) * depth_);
    for (; begin < end; begin += block_) {
      f(begin, std::min(block_, end - begin), static_cast<T*>(patches->data));
    }
  }

  /// `f` takes the offsets of the channels of an output pixel, a tap and an input pixel.
  template <class F>
  void each_tap(Index begin, Index end, F f) const {
    for_each_window(windows_, begin, end, [&](Index row, const WindowCursor& window) {
      window.each_tap(
          [&](Index tap, Index pixel) { f(row * channels_, tap * channels_, pixel * channels_); });
    });
  }

  void add_product(T* sum, const T* a, const T* b) const {
    map_run(multiply_then_add, sum, channels_, a, b, sum);
  }

  /// `f(offset in the patch, offset in the input, count)` for consecutive elements of both.
  template <class F>
  void each_run(const WindowCursor& window, F f) const {
    const auto run = [&](Index tap, Index pixel, Index taps = 1) {
      f(tap * channels_, pixel * channels_, taps * channels_);
    };
    windows_.slides[2].dilation == 1 ? window.each_line(run) : window.each_tap(run);
  }

  void read_patches(const T* input, Index first, Index count, T* patches) const {
    for_each_window(windows_, first, first + count, [&](Index row, const WindowCursor& window) {
      T* const patch = patches + (row - first) * depth_;
      if (window.inside() * channels_ < depth_) fill_run(patch, depth_, T{});
      each_run(window,
               [&](Index to, Index from, Index size) { copy_run(input + from, patch + to, size); });
    });
  }

  void add_patches(const T* patches, Index first, Index count, T* input) const {
    for_each_window(windows_, first, first + count, [&](Index row, const WindowCursor& window) {
      each_run(window, [&](Index from, Index to, Index size) {
        map_run(add, input + to, size, input + to, patches + (row - first) * depth_ + from);
      });
    });
  }

  const Convolution<T>& job_;
  const Windows& windows_;
  Index channels_;
  Index depth_;
  Index rows_;
  Index block_;
};

}  // namespace cpu::inline TFDSL_INSTRUCTION_SET

/// None of the three tensors is empty.
template <class T>
void convolve(On<Cpu> /*device*/, const Convolution<T>& job, const T* a, const T* b, T* result) {
  const cpu::Convolver<T> convolver(job);
  if (job.wanted == ConvolutionPart::input) convolver.to_input(a, b, result);
  if (job.wanted == ConvolutionPart::filter) convolver.to_filter(a, b, result);
  if (job.wanted == ConvolutionPart::output) convolver.to_output(a, b, result);
}

}  // namespace tfdsl::detail
