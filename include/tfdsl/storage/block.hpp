#pragma once

// The blocks of memory that pools and arenas hand out. One from the heap starts at an even multiple
// of 64 and one from an arena at an odd multiple, so any thread or shared library can tell which it
// is freeing.

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

namespace tfdsl::detail {

inline constexpr std::size_t block_alignment = 64;
inline constexpr std::size_t heap_alignment = 2 * block_alignment;
inline constexpr std::size_t max_block_bytes = std::size_t{1} << (sizeof(void*) > 4 ? 48U : 31U);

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

inline constexpr std::size_t class_count = size_class(max_block_bytes) + 1;

/// The bytes of `count` items. Past what a program can address, it gives more than any block has.
constexpr std::size_t bytes_of_items(std::int64_t count, std::size_t item_bytes) {
  if (sizeof(void*) <= 4 && std::cmp_greater(count, max_block_bytes / item_bytes))
    return max_block_bytes + 1;
  return static_cast<std::size_t>(count) * item_bytes;
}

inline bool is_from_arena(const void* block) {
  return (reinterpret_cast<std::uintptr_t>(block) & block_alignment) != 0;
}

/// Null if there is no memory.
inline void* heap_allocate(std::size_t bytes) noexcept {
  return ::operator new(bytes, std::align_val_t{heap_alignment}, std::nothrow);
}

inline void heap_free(void* block) noexcept {
  ::operator delete(block, std::align_val_t{heap_alignment});
}

/// What a block holds while it waits in a list.
struct Spare {
  Spare* next = nullptr;
};

/// A list to which any thread adds without waiting.
class Inbox {
 public:
  void add(Spare* block) noexcept {
    block->next = first_.load(std::memory_order_relaxed);
    while (!first_.compare_exchange_weak(block->next, block, std::memory_order_release,
                                         std::memory_order_relaxed)) {
    }
  }

  template <class Take>
  void take_all(const Take& take) noexcept {
    if (first_.load(std::memory_order_relaxed) == nullptr) return;
    for (Spare* block = first_.exchange(nullptr, std::memory_order_acquire); block != nullptr;) {
      Spare* const next = block->next;
      take(block);
      block = next;
    }
  }

 private:
  std::atomic<Spare*> first_{nullptr};
};

/// Blocks of the heap that were dropped within an arena, where `free` may not be called. The next
/// thread that goes to the heap frees them.
[[gnu::visibility("default")]] inline constinit Inbox strays;

inline void free_strays() noexcept { strays.take_all(heap_free); }

}  // namespace tfdsl::detail
