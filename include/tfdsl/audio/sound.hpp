#pragma once

#include "tfdsl/core/tensor.hpp"

namespace tfdsl::audio {

/// Uncompressed audio on the CPU, with its sample rate. A frame has one sample for each channel.
struct Sound {
  /// [frames, channels], with full scale at -1 and 1.
  Tensor<float, Shape<dynamic, dynamic>> samples;
  /// Frames a second.
  int rate = 0;
};

}  // namespace tfdsl::audio
