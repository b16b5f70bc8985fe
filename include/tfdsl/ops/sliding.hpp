#pragma once

// What convolution and pooling share.

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/common/errors.hpp"
#include "tfdsl/types/window.hpp"

namespace tfdsl::detail {

/// The windows of the spatial sizes `taps` over a tensor, and the sizes of what they give.
struct Sliding {
  Windows windows;
  Extents output;
  Window settings;

  Sliding(const char* op, const Window& window, const Extents& input, const Extents& taps)
      : windows{input[0], input.back(), {}}, output(input), settings(window) {
    for (int axis = 0; axis < taps.rank; ++axis) {
      Slide& own = windows.slides[max_spatial_axes - taps.rank + axis];
      const bool is_sane =
          taps[axis] > 0 && taps[axis] <= max_elements / window.dilation.values[axis];
      if (is_sane) own = slide(window, axis, input[axis + 1], taps[axis]);
      if (!is_sane || own.output < 0) {
        fail<ShapeError>("{}: a window of {} does not fit in {}", op, Sizes{taps}, Sizes{input});
      }
      output[axis + 1] = own.output;
    }
  }
};

}  // namespace tfdsl::detail
