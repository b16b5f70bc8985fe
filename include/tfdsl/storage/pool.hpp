#pragma once

// Each thread keeps the blocks it frees and hands them out again, so a warm step calls no malloc
// and takes no lock. A block is plain heap memory: any thread or shared library may free it.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <new>
#include <vector>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

namespace tfdsl {
namespace detail {

inline constexpr std::size_t block_alignment = 64;
inline constexpr std::size_t max_block_bytes = std::size_t{1} << 48U;

/// Four classes for each doubling of the size, so a block is at most a quarter too large.
constexpr std::size_t size_class(std::size_t bytes) {
  const std::size_t lines = bytes == 0 ? 0 : (bytes - 1) / block_alignment;
  if (lines < 4) return lines;
  const std::size_t shift = static_cast<std::size_t>(std::bit_width(lines)) - 3;
  return 4 * shift + (lines >> shift);
}

constexpr std::size_t class_bytes(std::size_t index) {
  return block_alignment * (index < 4 ? index + 1 : (index % 4 + 5) << (index / 4 - 1));
}

/// Has no destructor, so that a static tensor can still be freed after its thread's end.
class Pool {
 public:
  void* allocate(std::size_t bytes) {
    if (bytes > max_block_bytes) throw std::bad_alloc();
    const std::size_t index = size_class(bytes);
    void* block = bins_[index].first != nullptr ? pop(bins_[index]) : allocate_fresh(index);
    ++bins_[index].lent;
    idle_ -= std::min(idle_, bytes);
    ASAN_UNPOISON_MEMORY_REGION(block, bytes);
    return block;
  }

  void free(void* block, std::size_t bytes) noexcept {
    const std::size_t index = size_class(bytes);
    Bin& bin = bins_[index];
    // Keeping no more than it lent bounds a thread that frees what others allocate.
    if (bin.lent == 0 || closed_) {
      free_for_good(block);
      return;
    }
    --bin.lent;
    idle_ += bytes;
    peak_ = std::max(peak_, idle_);
    ++bin.kept;
    // The link stays readable, for a leak check to follow in a thread that outlives `main`.
    ASAN_POISON_MEMORY_REGION(block, class_bytes(index));
    ASAN_UNPOISON_MEMORY_REGION(block, sizeof(Spare));
    bin.first = new (block) Spare{bin.first};
  }

  void release() noexcept {
    for (Bin& bin : bins_) {
      while (bin.first != nullptr) free_for_good(pop(bin));
    }
  }

  /// The bytes that wait for reuse.
  [[nodiscard]] std::size_t kept() const {
    std::size_t total = 0;
    for (std::size_t index = 0; index < bin_count; ++index)
      total += bins_[index].kept * class_bytes(index);
    return total;
  }

 private:
  static constexpr std::size_t bin_count = size_class(max_block_bytes) + 1;
  static constexpr std::size_t slack = std::size_t{64} << 20U;

  struct Spare {
    Spare* next;
  };
  struct Bin {
    Spare* first = nullptr;
    std::size_t lent = 0;
    std::size_t kept = 0;
  };
  struct Closer {
    Pool& pool;
    ~Closer() {
      pool.closed_ = true;
      pool.release();
    }
  };

  static void* pop(Bin& bin) noexcept {
    Spare* block = bin.first;
    bin.first = block->next;
    --bin.kept;
    return block;
  }

  [[gnu::noinline]] void* allocate_fresh(std::size_t index) {
    if (!closed_) {
      thread_local const Closer closer{*this};
    }
    const std::size_t bytes = class_bytes(index);
    // Sizes that keep changing would leave blocks in every class.
    if (bytes >= 4096 && kept() > idle_ + peak_ + slack) release();
    constexpr std::align_val_t alignment{block_alignment};
    void* block = ::operator new(bytes, alignment, std::nothrow);
    if (block == nullptr) {
      release();
      block = ::operator new(bytes, alignment);
    }
    return block;
  }

  [[gnu::noinline]] static void free_for_good(void* block) noexcept {
    ::operator delete(block, std::align_val_t{block_alignment});
  }

  Bin bins_[bin_count]{};
  /// How far the bytes in use are below their highest, and the furthest that they have been. Blocks
  /// that other threads free count in neither.
  std::size_t idle_ = 0;
  std::size_t peak_ = 0;
  bool closed_ = false;
};

inline constinit thread_local Pool pool;

[[gnu::noinline]] inline void* pool_allocate(std::size_t bytes) { return pool.allocate(bytes); }

[[gnu::noinline]] inline void pool_free(void* block, std::size_t bytes) noexcept {
  pool.free(block, bytes);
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
inline void release_cached_memory() noexcept { detail::pool.release(); }

}  // namespace tfdsl
