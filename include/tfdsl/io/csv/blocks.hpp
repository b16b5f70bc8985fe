#pragma once

// Collects a tensor's elements when their number is not known, with no second copy of them all.

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tfdsl/io/borrow.hpp"

namespace tfdsl::detail::csv {

template <class T>
class Blocks {
 public:
  Blocks() = default;
  Blocks(const Blocks&) = delete;
  Blocks& operator=(const Blocks&) = delete;
  ~Blocks() { clear(); }

  void push(T element) {
    if (next_ == end_) add_block();
    std::construct_at(next_++, std::move(element));
  }

  void clear() {
    drain([](std::span<T> /*elements*/) {});
  }

  /// The tensor's pages are first touched as the blocks' pages are given back.
  Value<T, Cpu> take(const char* op, const Extents& extents) {
    if constexpr (is_object<T>) {
      // `make` would construct every element first.
      const auto all = std::make_shared<std::vector<T>>();
      all->reserve(static_cast<std::size_t>(extents.count()));
      drain([&](std::span<T> elements) { std::ranges::move(elements, std::back_inserter(*all)); });
      Value<T, Cpu> value = borrowed<T>(op, all->data(), extents, all);
      value.buffer->is_borrowed = false;
      return value;
    } else {
      Value<T, Cpu> value = Value<T, Cpu>::make(op, extents);
      drain([to = value.writable()](std::span<T> elements) mutable {
        to = std::copy(elements.begin(), elements.end(), to);
      });
      return value;
    }
  }

 private:
  static constexpr std::size_t block_bytes = std::size_t{1} << 20U;
  static constexpr std::size_t block_size = block_bytes / sizeof(T);

  /// Mapped pages go back to the system at once, which `free` does not promise.
  struct Unmap {
    void operator()(T* first) const { ::munmap(first, block_bytes); }
  };
  using Block = std::unique_ptr<T, Unmap>;

  [[gnu::noinline]] void add_block() {
    void* const pages =
        ::mmap(nullptr, block_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) fail_to_allocate(block_bytes);
    blocks_.push_back(Block(static_cast<T*>(pages)));
    next_ = blocks_.back().get();
    end_ = next_ + block_size;
  }

  /// `use` must not throw.
  void drain(auto use) {
    for (Block& block : blocks_) {
      const std::span<T> elements(block.get(),
                                  &block == &blocks_.back() ? next_ : block.get() + block_size);
      use(elements);
      std::ranges::destroy(elements);
      block.reset();
    }
    blocks_.clear();
    next_ = end_ = nullptr;
  }

  std::vector<Block> blocks_;
  T* next_ = nullptr;
  T* end_ = nullptr;
};

}  // namespace tfdsl::detail::csv
