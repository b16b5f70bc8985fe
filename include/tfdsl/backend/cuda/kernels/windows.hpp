#pragma once

// Where each window of a convolution or a pooling lies. A pixel is a position in the batch and the
// spatial axes, counted in row-major order.

#include "tfdsl/backend/cuda/runtime/launch.hpp"

namespace tfdsl::detail::gpu {

/// Its `Windows` has the layout of the host's.
inline constexpr const char* windows_source = R"cuda(
// A size that the host keeps in 64 bits.
struct Size {
  int64 value;
  operator I() const { return I(value); }
};

struct Slide {
  Size input, size, stride, dilation, before, output;

  // Both give -1 where there is none.
  I input_at(I window, I tap) const {
    const I position = window * stride - before + tap * dilation;
    return position >= 0 && position < input ? position : -1;
  }
  I window_at(I position, I tap) const {
    const I origin = position + before - tap * dilation;
    return origin >= 0 && origin % stride == 0 && origin / stride < output ? origin / stride : -1;
  }
};

struct Windows {
  Size batch, channels;
  Slide deep, high, wide;

  I taps() const { return deep.size * high.size * wide.size; }
  I input_pixels() const { return batch * deep.input * high.input * wide.input; }
  I output_pixels() const { return batch * deep.output * high.output * wide.output; }

  // The input pixel under one tap of a window, or -1 in the padding.
  I input_at(I window, I tap) const {
    const I line = window / wide.output, plane = line / high.output;
    const I d = deep.input_at(plane % deep.output, tap / wide.size / high.size);
    const I h = high.input_at(line % high.output, tap / wide.size % high.size);
    const I w = wide.input_at(window % wide.output, tap % wide.size);
    if (d < 0 || h < 0 || w < 0) return -1;
    return ((plane / deep.output * deep.input + d) * high.input + h) * wide.input + w;
  }

  // `f(tap, other)` for each pixel of the other side that a tap joins to this one, by tap.
  template <bool IsOutput, class F>
  void for_each_tap(I pixel, F f) const {
    const auto own = [](const Slide& slide) -> I { return IsOutput ? slide.output : slide.input; };
    const auto join = [](const Slide& slide, I outer, I position, I tap) -> I {
      const I other = IsOutput ? slide.input_at(position, tap) : slide.window_at(position, tap);
      return other < 0 ? -1 : outer * (IsOutput ? slide.input : slide.output) + other;
    };
    const I line = pixel / own(wide), plane = line / own(high);
    for (I d = 0; d < deep.size; ++d) {
      const I first = join(deep, plane / own(deep), plane % own(deep), d);
      for (I h = 0; h < high.size && first >= 0; ++h) {
        const I second = join(high, first, line % own(high), h);
        for (I w = 0; w < wide.size && second >= 0; ++w) {
          const I other = join(wide, second, pixel % own(wide), w);
          if (other >= 0) f((d * high.size + h) * wide.size + w, other);
        }
      }
    }
  }

template <class F> void for_each_input(I window, F f) const { for_each_tap<true>(window, f); }
template <class F> void for_each_window(I pixel, F f) const { for_each_tap<false>(pixel, f); }
};
)cuda";

inline Index input_size(const Windows& windows) {
  return windows.batch * windows.inputs() * windows.channels;
}
inline Index output_size(const Windows& windows) {
  return windows.batch * windows.outputs() * windows.channels;
}

inline Index reach_of(const Windows& windows) {
  Index reach =
      std::max({input_size(windows), output_size(windows), windows.taps() * windows.channels});
  for (const Slide& slide : windows.slides) {
    reach = std::max(reach, slide.input + slide.before + slide.output * slide.stride +
                                slide.size * slide.dilation);
  }
  return reach;
}

}  // namespace tfdsl::detail::gpu
