#pragma once

// The allocator behind an `Arena`. It cuts blocks off its memory, and reuses each within its size
// class. Past the end it borrows from the heap, so that the error can give the whole size needed.

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <utility>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/platform/threads.hpp"
#include "tfdsl/storage/block.hpp"

namespace tfdsl::detail {

class Region;

/// The one that this thread runs in. Visible, so that it holds for every shared library.
[[gnu::visibility("default")]] inline constinit TFDSL_THREAD_LOCAL Region* current_region = nullptr;

class Region {
 public:
  explicit Region(std::span<std::byte> memory) : given_(memory.size()) {
    void* start = memory.data();
    std::size_t room = memory.size();
    if (std::align(heap_alignment, 0, start, room) == nullptr) return;
    memory_ = {static_cast<std::byte*>(start), room};
  }

  [[gnu::noinline]] void* allocate(std::size_t bytes) {
    if (bytes > max_block_bytes) fail_to_allocate(bytes);
    const std::size_t index = size_class(bytes);
    Spare*& bin = bins_[index];
    if (bin == nullptr) collect();
    Header* const header = bin != nullptr ? header_of(std::exchange(bin, bin->next)) : cut(index);
    lent_ += stride(index);
    return header + 1;
  }

  /// From any thread.
  [[gnu::noinline]] static void free(void* block) noexcept {
    Header* const header = static_cast<Header*>(block) - 1;
    if (header->region == current_region) return header->region->keep(header);
    header->region->returned_.add(header);
  }

  void begin_run() noexcept {
    collect();
    lent_before_ = lent_;
  }

  /// Throws if the run has gone past the end. What it has left alive counts twice, since the next
  /// run will start with that in use.
  void check() const {
    if (borrowed_ == 0) return;
    const std::size_t needed = peak_size() + lent_ - std::min(lent_, lent_before_);
    raise(ArenaError(fmt::format("Arena: it has {} bytes, but needs {}", given_, needed), needed));
  }

  void end_run() noexcept {
    if (std::exchange(borrowed_, 0) == 0) return;
    for (Spare*& bin : bins_) {
      for (Spare* block = std::exchange(bin, nullptr); block != nullptr;) {
        shelve(header_of(std::exchange(block, block->next)));
      }
    }
  }

  /// For the runs so far, at any address.
  [[nodiscard]] std::size_t peak_size() const { return peak_ + heap_alignment; }

  /// The bytes of the blocks that are in use.
  std::size_t collect() noexcept {
    returned_.take_all([this](Spare* block) { keep(header_of(block)); });
    return lent_;
  }

 private:
  /// It stands before each block.
  struct alignas(block_alignment) Header : Spare {
    Region* region;
    std::size_t index;
    bool is_borrowed;
  };

  static Header* header_of(Spare* block) { return static_cast<Header*>(block); }

  static constexpr std::size_t stride(std::size_t index) {
    return round_up_bytes(sizeof(Header) + class_bytes(index), heap_alignment);
  }

  Header* cut(std::size_t index) {
    const std::size_t bytes = stride(index);
    const bool fits = bytes <= memory_.size() - cut_;
    void* const place = fits ? &memory_[cut_] : heap_allocate(bytes);
    if (place == nullptr) fail_to_allocate(bytes);
    (fits ? cut_ : borrowed_) += bytes;
    peak_ = std::max(peak_, cut_ + borrowed_);
    return new (place) Header{{}, this, index, !fits};
  }

  void keep(Header* header) noexcept {
    lent_ -= stride(header->index);
    shelve(header);
  }

  /// A block of the heap is reused only by the run that borrowed it.
  void shelve(Header* header) noexcept {
    if (header->is_borrowed && borrowed_ == 0) return strays.add(header);
    header->next = std::exchange(bins_[header->index], header);
  }

  std::span<std::byte> memory_;
  std::size_t given_;
  std::size_t cut_ = 0;
  std::size_t borrowed_ = 0;
  std::size_t peak_ = 0;
  std::size_t lent_ = 0;
  std::size_t lent_before_ = 0;
  Spare* bins_[class_count]{};
  /// What was freed outside a run.
  Inbox returned_;
};

/// A step calls this between its last allocation and its first write.
inline void check_arena() {
  if (current_region != nullptr) current_region->check();
}

}  // namespace tfdsl::detail
