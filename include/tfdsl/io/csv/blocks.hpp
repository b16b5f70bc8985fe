#pragma once

// Collects a tensor's elements when their number is not known, with no second copy of them all.

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfdsl/io/borrow.hpp"

namespace tfdsl::detail::csv {

/// What it frees goes back to the system at once, which `free` does not promise.
template <class T>
struct PageAllocator {
  using value_type = T;

  PageAllocator() = default;
  template <class U>
  PageAllocator(const PageAllocator<U>& /*other*/) noexcept {}

  T* allocate(std::size_t count) {
    void* const pages = ::mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) fail_to_allocate(count * sizeof(T));
    return static_cast<T*>(pages);
  }
  void deallocate(T* items, std::size_t count) noexcept { ::munmap(items, count * sizeof(T)); }
  bool operator==(const PageAllocator&) const = default;
};

template <class T>
class Blocks {
 public:
  void push(T&& element) {
    if (blocks_.empty() || blocks_.back().size() == block_size) blocks_.emplace_back().reserve(block_size);
    blocks_.back().push_back(std::move(element));
  }

  void clear() { blocks_.clear(); }

  /// The tensor's pages are first touched as the blocks' pages are given back.
  Value<T, Cpu> take(const char* op, const Extents& extents) {
    if constexpr (is_object<T>) {
      // `make` would construct every element first.
      const auto all = std::make_shared<std::vector<T>>();
      all->reserve(static_cast<std::size_t>(extents.count()));
      move_to(std::back_inserter(*all));
      Value<T, Cpu> value = borrowed<T>(op, all->data(), extents, all);
      value.buffer->is_borrowed = false;
      return value;
    } else {
      Value<T, Cpu> value = Value<T, Cpu>::make(op, extents);
      move_to(value.writable());
      return value;
    }
  }

 private:
  using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
  using Block = std::vector<Stored, PageAllocator<Stored>>;
  static constexpr std::size_t block_size = (std::size_t{1} << 20U) / sizeof(T);

  void move_to(auto to) {
    for (Block& block : blocks_) {
      to = std::move(block.begin(), block.end(), to);
      block = Block();
    }
  }

  std::vector<Block> blocks_;
};

}  // namespace tfdsl::detail::csv
