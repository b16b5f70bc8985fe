#pragma once

// Device memory in the order of the one stream: a block that is given back may be lent again at
// once, since whatever uses it next is queued behind whatever used it last.

#include <algorithm>
#include <functional>
#include <vector>

#include "tfdsl/backend/cuda/status.hpp"
#include "tfdsl/storage/pool.hpp"

namespace tfdsl::detail::gpu {

class MemoryPool {
 public:
  /// Unless it `keeps` blocks, each has its exact size and is freed at the next `release`, so that
  /// a memory checker sees where it ends.
  explicit MemoryPool(bool keeps) : keeps_(keeps) {}

  /// Null if the device has no room. The lowest free block comes first, so that a repeated step
  /// gets the same addresses, and its graph needs no update.
  void* allocate(std::size_t bytes) {
    Bin& bin = bin_of(bytes);
    void* block = nullptr;
    if (keeps_ && !bin.spare.empty()) {
      std::ranges::pop_heap(bin.spare, std::greater());
      block = bin.spare.back();
      bin.spare.pop_back();
      kept_ -= block_size(bytes);
    } else {
      if (bin.spare.capacity() <= bin.owned) bin.spare.reserve(2 * bin.owned + 8);
      const cudaError_t status = cudaMalloc(&block, block_size(bytes));
      if (!succeeded(status) && status == cudaErrorMemoryAllocation) return nullptr;
      check(status, "allocating memory");
      ++bin.owned;
    }
    in_use_ += block_size(bytes);
    peak_ = std::max(peak_, in_use_);
    return block;
  }

  void free(void* block, std::size_t bytes) noexcept {
    Bin& bin = bin_of(bytes);
    bin.spare.push_back(block);
    std::ranges::push_heap(bin.spare, std::greater());
    in_use_ -= block_size(bytes);
    kept_ += block_size(bytes);
  }

  /// No work that is yet to be sent may use a spare block.
  void release() noexcept {
    for (Bin& bin : bins_) {
      for (void* block : bin.spare) succeeded(cudaFree(block));
      bin.owned -= bin.spare.size();
      bin.spare.clear();
    }
    kept_ = 0;
  }

  [[nodiscard]] bool keeps() const { return keeps_; }
  [[nodiscard]] std::size_t in_use() const { return in_use_; }
  [[nodiscard]] std::size_t kept() const { return kept_; }
  [[nodiscard]] std::size_t peak() const { return peak_; }

 private:
  struct Bin {
    /// A heap, with room for all that are `owned`.
    std::vector<void*> spare;
    std::size_t owned = 0;
  };

  Bin& bin_of(std::size_t bytes) { return bins_[size_class(std::min(bytes, max_block_bytes))]; }

  [[nodiscard]] std::size_t block_size(std::size_t bytes) const {
    return keeps_ ? class_bytes(size_class(bytes)) : std::max<std::size_t>(bytes, 1);
  }

  bool keeps_;
  Bin bins_[class_count];
  std::size_t in_use_ = 0;
  std::size_t kept_ = 0;
  std::size_t peak_ = 0;
};

}  // namespace tfdsl::detail::gpu
