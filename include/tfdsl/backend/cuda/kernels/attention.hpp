#pragma once

// Chooses how attention is computed.

#include "tfdsl/backend/cuda/kernels/attention/fused.hpp"
#include "tfdsl/backend/cuda/kernels/attention/products.hpp"

namespace tfdsl::detail {

template <class T>
void attend(On<Cuda> /*device*/, const Attention<T>& job, const AttentionParts<const T>& inputs,
            T* output) {
  if constexpr (std::is_same_v<T, float>) {
    if (const gpu::FusedAttention fused(job, inputs); fused.can_attend())
      return fused.attend(output);
  }
  gpu::Attender<T>(job, inputs).attend(output);
}

template <class T>
void attend_gradient(On<Cuda> /*device*/, const Attention<T>& job,
                     const AttentionParts<const T>& inputs, const T* upstream,
                     const AttentionParts<T>& gradients) {
  if constexpr (std::is_same_v<T, float>) {
    if (const gpu::FusedAttention fused(job, inputs); fused.can_differentiate())
      return fused.differentiate(upstream, gradients);
  }
  gpu::Attender<T>(job, inputs).differentiate(upstream, gradients);
}

}  // namespace tfdsl::detail
