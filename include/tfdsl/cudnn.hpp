#pragma once

// A program that includes this links `tfdsl::cudnn`.

// Some platforms define these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "tfdsl/backend/cuda/libraries/cudnn.hpp"
#include "tfdsl/cuda.hpp"

namespace tfdsl::cuda {

/// Gives cuDNN the `float` convolutions over one or two axes that it can do; the others stay with
/// tfdsl's own kernels.
inline void use_cudnn(bool is_used = true) {
  detail::gpu::other_convolver = is_used ? detail::gpu::convolve_by_cudnn : nullptr;
}

}  // namespace tfdsl::cuda

#pragma pop_macro("max")
#pragma pop_macro("min")
