#pragma once

// What CUDA's status codes mean to a user.

#include <cuda_runtime_api.h>

#include "tfdsl/backend/build_info.hpp"
#include "tfdsl/common/errors.hpp"

static_assert(CUDART_VERSION >= 12080, "tfdsl::cuda needs the CUDA Toolkit 12.8 or later");

namespace tfdsl::detail::gpu {

inline const int reported_version = cuda_runtime_version = CUDART_VERSION;

[[noreturn, gnu::cold]] inline void refuse_driver() {
  int version = 0;
  if (cudaDriverGetVersion(&version) != cudaSuccess || version == 0) {
    fail<DeviceError>("cuda: no NVIDIA driver is installed");
  }
  fail<DeviceError>("cuda: the NVIDIA driver is for CUDA {}, and this program needs {}",
                    cuda_version_text(version), cuda_version_text(CUDART_VERSION));
}

/// A library will not run an algorithm that it has suggested, and has written nothing.
struct Refusal : DeviceError {
  using DeviceError::DeviceError;
};

/// Whether a call succeeded. A failure is taken off CUDA's record, where other code would find it.
inline bool succeeded(cudaError_t status) {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
  return status == cudaSuccess;
}

inline void check(cudaError_t status, const char* doing) {
  if (succeeded(status)) return;
  if (status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary) refuse_driver();
  if (status == cudaErrorNoDevice) {
    fail<DeviceError>("cuda: the driver finds no GPU, or CUDA_VISIBLE_DEVICES hides them all");
  }
  fail<DeviceError>("cuda: {} while {} ({})", cudaGetErrorString(status), doing,
                    cudaGetErrorName(status));
}

}  // namespace tfdsl::detail::gpu
