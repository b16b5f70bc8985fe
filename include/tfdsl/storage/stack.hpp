#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include "tfdsl/storage/pool.hpp"
#include "tfdsl/types/extents.hpp"

namespace tfdsl::detail {

/// Asks for a cache line, which need not be in any object.
inline void prefetch_beside(const void* place, std::intptr_t offset) {
  const std::intptr_t address = reinterpret_cast<std::intptr_t>(place) + offset;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  prefetch_line<Expected::written>(reinterpret_cast<const void*>(address));
}

/// Memory that is taken and given back at one end. What is taken in a row lies in a row, in blocks
/// of the pool, so a walk through it reads whole cache lines in an order that the processor
/// foresees.
class Stack {
 public:
  static constexpr std::size_t alignment = 8;

  Stack() = default;
  Stack(const Stack&) = delete;
  Stack& operator=(const Stack&) = delete;
  ~Stack() {
    while (block_ != nullptr) drop_block();
  }

  std::byte* push(std::size_t bytes) {
    bytes = round_up_bytes(bytes, alignment);
    if (std::cmp_greater(bytes, end_ - top_)) add_block(bytes);
    for (int line = 0; line < 4; ++line) prefetch_beside(top_, 1024 + 64 * line);
    return std::exchange(top_, top_ + bytes);
  }

  /// Gives back what the last `push` that still holds gave.
  void pop(void* place) noexcept {
    if (top_ == reinterpret_cast<std::byte*>(block_ + 1)) drop_block();
    top_ = static_cast<std::byte*>(place);
  }

  /// Of all the blocks that it ever took.
  [[nodiscard]] std::size_t total_bytes() const { return total_; }

 private:
  static constexpr std::size_t least_block = 2048;
  static constexpr std::size_t most_block = std::size_t{64} << 10U;

  struct Block {
    Block* previous;
    std::size_t bytes;
  };

  [[gnu::noinline]] void add_block(std::size_t needed) {
    const std::size_t bytes =
        std::max(sizeof(Block) + needed, std::clamp(total_, least_block, most_block));
    enter(new (pool_allocate(bytes)) Block{block_, bytes});
    total_ += bytes;
  }

  [[gnu::noinline]] void drop_block() noexcept {
    Block* const previous = block_->previous;
    pool_free(block_, block_->bytes);
    block_ = nullptr;
    if (previous != nullptr) enter(previous);
  }

  void enter(Block* block) noexcept {
    block_ = block;
    top_ = reinterpret_cast<std::byte*>(block + 1);
    end_ = reinterpret_cast<std::byte*>(block) + block->bytes;
  }

  Block* block_ = nullptr;
  std::byte* top_ = nullptr;
  std::byte* end_ = nullptr;
  std::size_t total_ = 0;
};

}  // namespace tfdsl::detail
