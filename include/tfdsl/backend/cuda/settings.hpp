#pragma once

// What a program may ask of its GPU.

#include <string>

#include "tfdsl/backend/cuda/runtime/memory.hpp"

namespace tfdsl::cuda {

/// 0 where there is no driver or no GPU.
inline int device_count() noexcept {
  int count = 0;
  return detail::gpu::succeeded(cudaGetDeviceCount(&count)) ? count : 0;
}

/// Chooses the GPU of this process, before any tensor is on one. It starts as 0.
inline void set_device(int number) {
  using namespace detail;
  int count = 0;
  gpu::check(cudaGetDeviceCount(&count), "looking for GPUs");
  if (number < 0 || number >= count) {
    fail<DeviceError>("cuda::set_device: GPU {} is outside [0, {})", number, count);
  }
  const std::scoped_lock lock(gpu::process.mutex);
  if (gpu::process.context != nullptr && number != gpu::process.device) {
    fail<DeviceError>("cuda::set_device: this process already uses GPU {}, and cannot move to {}",
                      gpu::process.device, number);
  }
  gpu::process.device = number;
}

/// The name that the driver gives the GPU of this process. Throws `DeviceError` if there is none.
inline std::string device_name() { return detail::gpu::Locked()->name(); }

/// Waits for all queued work, and throws what it has found wrong.
inline void synchronize() { detail::gpu::wait(); }

/// For all threads, from their next op on. It starts as `float32`.
inline void set_precision(Precision precision) { detail::gpu::process.precision = precision; }
/// The precision that `set_precision` last chose for products on the GPU; `float32` at first.
inline Precision precision() { return detail::gpu::process.precision; }

/// Since the process began.
inline Fallbacks fallbacks() { return detail::gpu::Locked()->fallbacks(); }

/// How much GPU memory the library holds, in bytes.
struct MemoryUse {
  /// The bytes that are allocated now, not counting those that wait for reuse.
  std::size_t in_use;
  /// The most bytes that have been in use at once.
  std::size_t peak;
  /// The bytes that were freed and are kept for reuse.
  std::size_t cached;
};

/// The current, peak and cached bytes of the library's GPU memory pool.
inline MemoryUse memory_use() {
  const detail::gpu::Locked context;
  return {context->pool().in_use(), context->pool().peak(), context->pool().kept()};
}

/// Waits for all queued work, and returns to the driver the memory that is kept for reuse.
inline void release_cached_memory() { detail::gpu::Locked()->release_memory(); }

}  // namespace tfdsl::cuda
