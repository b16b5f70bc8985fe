#pragma once

#include "tfdsl/core/tensor.hpp"

namespace tfdsl::audio {

struct Sound {
  /// [frames, channels], with full scale at -1 and 1.
  Tensor<float, Shape<dynamic, dynamic>> samples;
  /// Frames a second.
  int rate = 0;
};

}  // namespace tfdsl::audio
