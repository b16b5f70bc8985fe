#pragma once

// Each thread keeps the blocks it frees and hands them out again, so a warm step calls no malloc
// and takes no lock. Any thread or shared library may free a block.

#include <algorithm>
#include <cstddef>
#include <new>
#include <vector>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

#include "tfdsl/common/errors.hpp"
#include "tfdsl/platform/compiler.hpp"
#include "tfdsl/platform/threads.hpp"
#include "tfdsl/storage/block.hpp"
#include "tfdsl/storage/region.hpp"

namespace tfdsl {
namespace detail {

/// Has no destructor, so that a static tensor can still be freed after its thread's end.
class Pool {
 public:
  void* allocate(std::size_t bytes) {
    if (bytes > max_block_bytes) fail_to_allocate(bytes);
    const std::size_t index = size_class(bytes);
    void* block = bins_[index].first != nullptr ? pop(bins_[index]) : allocate_fresh(index);
    if (index >= first_large) idle_ -= std::min(idle_, bytes);
    ASAN_UNPOISON_MEMORY_REGION(block, bytes);
    return block;
  }

  void free(void* block, std::size_t bytes) noexcept {
    const std::size_t index = size_class(bytes);
    Bin& bin = bins_[index];
    // Keeping no more than it lent bounds a thread that frees what others allocate.
    if (bin.kept == bin.made) return free_for_good(block);
    if (index >= first_large) peak_ = std::max(peak_, idle_ += bytes);
    ++bin.kept;
    // The link stays readable, for a leak check to follow in a thread that outlives `main`.
    ASAN_POISON_MEMORY_REGION(block, class_bytes(index));
    ASAN_UNPOISON_MEMORY_REGION(block, sizeof(Spare));
    bin.first = new (block) Spare{bin.first};
  }

  void release() noexcept {
    for (Bin& bin : bins_) {
      bin.made = closed_ ? 0 : bin.made - bin.kept;
      while (bin.first != nullptr) free_for_good(pop(bin));
    }
    if (current_region == nullptr) free_strays();
  }

  /// From now on it keeps nothing.
  void close() noexcept {
    closed_ = true;
    release();
  }

  /// The bytes that wait for reuse, from a size class on.
  [[nodiscard]] std::size_t kept(std::size_t index = 0) const {
    std::size_t total = 0;
    for (; index < class_count; ++index) total += bins_[index].kept * class_bytes(index);
    return total;
  }

 private:
  static constexpr std::size_t slack = std::size_t{64} << 20U;
  static constexpr std::size_t first_large = size_class(4096);

  struct Bin {
    Spare* first = nullptr;
    /// The blocks that this thread took from the heap and has not returned, and the spare ones.
    std::size_t made = 0;
    std::size_t kept = 0;
  };
  struct Closer {
    Pool& pool;
    ~Closer() { pool.close(); }
  };

  static void* pop(Bin& bin) noexcept {
    Spare* block = bin.first;
    bin.first = block->next;
    // Null would cost a walk of the page tables.
    prefetch_line<Expected::written>(bin.first != nullptr ? bin.first : block);
    --bin.kept;
    return block;
  }

  [[gnu::noinline]] void* allocate_fresh(std::size_t index) {
#ifndef TFDSL_THREAD_DESTRUCTORS_FAIL
    if (!closed_) {
      static TFDSL_THREAD_LOCAL const Closer closer{*this};
    }
#endif
    free_strays();
    const std::size_t bytes = class_bytes(index);
    // Sizes that keep changing would leave blocks in every class.
    if (index >= first_large && kept(first_large) > idle_ + peak_ + slack) release();
    void* block = heap_allocate(bytes);
    if (block == nullptr) {
      release();
      block = heap_allocate(bytes);
    }
    if (block == nullptr) fail_to_allocate(bytes);
    if (!closed_) ++bins_[index].made;
    return block;
  }

  [[gnu::noinline]] static void free_for_good(void* block) noexcept {
    if (current_region == nullptr) return heap_free(block);
    ASAN_UNPOISON_MEMORY_REGION(block, sizeof(Spare));
    strays.add(new (block) Spare);
  }

  Bin bins_[class_count]{};
  /// How far the bytes of large blocks in use are below their highest, and the furthest that they
  /// have been. Blocks that other threads free count in neither.
  std::size_t idle_ = 0;
  std::size_t peak_ = 0;
  bool closed_ = false;
};

#ifdef TFDSL_THREAD_DESTRUCTORS_FAIL
inline Pool& thread_pool() {
  struct Closing : Pool {
    ~Closing() { close(); }
  };
  return per_thread<Closing>();
}
#else
inline constinit TFDSL_THREAD_LOCAL Pool pool;
inline Pool& thread_pool() { return pool; }
#endif

[[gnu::noinline]] inline void* pool_allocate(std::size_t bytes) {
  return current_region != nullptr ? current_region->allocate(bytes)
                                   : thread_pool().allocate(bytes);
}

[[gnu::noinline]] inline void pool_free(void* block, std::size_t bytes) noexcept {
  is_from_arena(block) ? Region::free(block) : thread_pool().free(block, bytes);
}

/// The same for a size that the compiler knows, which leaves a few instructions.
template <std::size_t Bytes>
[[gnu::flatten]] void* pool_allocate() {
  return current_region != nullptr ? pool_allocate(Bytes) : thread_pool().allocate(Bytes);
}

template <std::size_t Bytes>
[[gnu::flatten]] void pool_free(void* block) noexcept {
  is_from_arena(block) ? pool_free(block, Bytes) : thread_pool().free(block, Bytes);
}

template <class T>
struct PoolAllocator {
  using value_type = T;

  PoolAllocator() = default;
  template <class U>
  PoolAllocator(const PoolAllocator<U>& /*other*/) noexcept {}

  T* allocate(std::size_t count) { return static_cast<T*>(pool_allocate(count * bytes)); }
  void deallocate(T* items, std::size_t count) noexcept {
    pool_free(static_cast<void*>(items), count * bytes);
  }
  bool operator==(const PoolAllocator&) const = default;

  static constexpr std::size_t bytes = sizeof(T[1]);
};

template <class T>
using PoolVector = std::vector<T, PoolAllocator<T>>;

}  // namespace detail

/// Returns to the system the memory that the calling thread keeps for reuse.
inline void release_cached_memory() noexcept { detail::thread_pool().release(); }

}  // namespace tfdsl
