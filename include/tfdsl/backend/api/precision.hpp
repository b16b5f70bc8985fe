#pragma once

#include <atomic>
#include <type_traits>

#include "tfdsl/types/device.hpp"

namespace tfdsl::cuda {

/// How the products of `float` tensors are computed, those within convolutions and attention too.
/// Their factors are rounded to this format. Their sums, and all tensors, stay `float`.
enum class Precision {
  float32,   ///< All 24 significant bits.
  tf32,      ///< 11 significant bits, with the range of `float`.
  bfloat16,  ///< 8 significant bits, with the range of `float`.
  float16,   ///< 11 significant bits, up to 65,504.
};

}  // namespace tfdsl::cuda

namespace tfdsl::detail {

/// Visible, so that it holds for shared libraries.
template <class Device>
[[gnu::visibility("default")]] inline constinit std::atomic<cuda::Precision> precision_of{
    cuda::Precision::float32};

}  // namespace tfdsl::detail
