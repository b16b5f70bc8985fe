#pragma once

#include <atomic>
#include <type_traits>

#include "tfdsl/types/device.hpp"

namespace tfdsl::cuda {

/// How the products of `float` tensors are computed, those within convolutions and attention too.
/// Their factors are rounded to this format. Their sums, and all tensors, stay `float`.
enum class Precision { float32, tf32, bfloat16, float16 };

}  // namespace tfdsl::cuda

namespace tfdsl::detail {

/// Visible, so that it holds for shared libraries.
template <class Device>
[[gnu::visibility("default")]] inline constinit std::atomic<cuda::Precision> precision_of{
    cuda::Precision::float32};

}  // namespace tfdsl::detail
