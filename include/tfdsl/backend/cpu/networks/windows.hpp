#pragma once

// Where each window of a convolution or a pooling lies. A pixel is a position in the batch and the
// spatial axes, counted in row-major order.

#include <algorithm>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/threads.hpp"

namespace tfdsl::detail::cpu {

/// Steps through the windows in the order of their output pixels.
class WindowCursor {
 public:
  WindowCursor(const Windows& windows, Index output) : slides_(windows.slides) {
    for (int axis = max_spatial_axes - 1; axis >= 0; --axis) {
      place(axis, output % slides_[axis].output);
      output /= slides_[axis].output;
    }
    image_ = output;
  }

  void advance() {
    for (int axis = max_spatial_axes - 1; axis >= 0; --axis) {
      if (axes_[axis].position + 1 < slides_[axis].output) {
        return place(axis, axes_[axis].position + 1);
      }
      place(axis, 0);
    }
    ++image_;
  }

  /// How many taps are not in the padding.
  [[nodiscard]] Index inside() const { return axes_[0].count * axes_[1].count * axes_[2].count; }

  /// `f(tap, pixel, count)` for each line of taps along the last axis, without the padding.
  template <class F>
  void each_line(F f) const {
    const auto& [deep, high, wide] = axes_;
    for (Index d = 0; d < deep.count && wide.count > 0; ++d) {
      const Index plane = image_ * slides_[0].input + deep.input + d * slides_[0].dilation;
      for (Index h = 0; h < high.count; ++h) {
        const Index line = plane * slides_[1].input + high.input + h * slides_[1].dilation;
        f(((deep.tap + d) * slides_[1].size + high.tap + h) * slides_[2].size + wide.tap,
          line * slides_[2].input + wide.input, wide.count);
      }
    }
  }

  /// `f(tap, pixel)` for each tap that is not in the padding, in row-major order.
  template <class F>
  void each_tap(F f) const {
    each_line([&](Index tap, Index pixel, Index count) {
      for (Index i = 0; i < count; ++i) f(tap + i, pixel + i * slides_[2].dilation);
    });
  }

 private:
  /// Of the window at `position`, the `count` taps from `tap` lie inside, the first at `input`.
  struct Reach {
    Index position;
    Index tap;
    Index input;
    Index count;
  };

  void place(int axis, Index position) {
    const Slide& slide = slides_[axis];
    const Index origin = position * slide.stride - slide.before;
    const Index first = origin < 0 ? divide_up(-origin, slide.dilation) : 0;
    const Index room = std::max<Index>(slide.input - origin, 0);
    const Index last =
        room > (slide.size - 1) * slide.dilation ? slide.size : divide_up(room, slide.dilation);
    axes_[axis] = {position, first, origin + first * slide.dilation,
                   std::max<Index>(last - first, 0)};
  }

  const Slide* slides_;
  Reach axes_[max_spatial_axes]{};
  Index image_ = 0;
};

/// `f(output pixel, window)` for the output pixels in [begin, end).
template <class F>
void for_each_window(const Windows& windows, Index begin, Index end, F f) {
  if (begin >= end) return;
  for (WindowCursor window(windows, begin); begin < end; ++begin, window.advance()) {
    f(begin, window);
  }
}

/// The same for all of them, on several threads.
template <class F>
void for_each_window(const Windows& windows, F f) {
  parallel_for(windows.batch * windows.outputs(), grain_for(windows.taps() * windows.channels),
               [&](Index begin, Index end) { for_each_window(windows, begin, end, f); });
}

}  // namespace tfdsl::detail::cpu
