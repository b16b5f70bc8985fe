#pragma once

// Uploads go through pinned memory, so the host does not wait for them. It fills one half while the
// device reads the other.

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "tfdsl/backend/cuda/status.hpp"

namespace tfdsl::detail::gpu {

class Staging {
 public:
  void upload(const std::byte* from, std::byte* to, std::size_t bytes, cudaStream_t stream) {
    while (bytes > 0) {
      if (used_ == half_size) turn(stream);
      const std::size_t part = std::min(bytes, half_size - used_);
      void* const pinned = static_cast<std::byte*>(halves_[0].memory) + used_;
      std::memcpy(pinned, from, part);
      check(cudaMemcpyAsync(to, pinned, part, cudaMemcpyHostToDevice, stream),
            "copying to the GPU");
      used_ += round_up_bytes(part, alignment);
      from += part;
      to += part;
      bytes -= part;
    }
  }

 private:
  static constexpr std::size_t half_size = std::size_t{16} << 20U;
  static constexpr std::size_t alignment = 256;

  struct Half {
    void* memory = nullptr;
    /// Happens when the device has read all of it.
    cudaEvent_t read = nullptr;
  };

  void turn(cudaStream_t stream) {
    constexpr const char* doing = "preparing pinned memory";
    auto& [full, next] = halves_;
    if (full.memory != nullptr) check(cudaEventRecord(full.read, stream), doing);
    if (next.read == nullptr)
      check(cudaEventCreateWithFlags(&next.read, cudaEventDisableTiming), doing);
    if (next.memory == nullptr) check(cudaMallocHost(&next.memory, half_size), doing);
    check(cudaEventSynchronize(next.read), doing);
    std::swap(full, next);
    used_ = 0;
  }

  Half halves_[2];
  std::size_t used_ = half_size;
};

}  // namespace tfdsl::detail::gpu
