#pragma once

// A tensor's elements while their number is not yet known. A vector would hold them twice as it
// grows, and again when they are handed over.

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

#include "tfdsl/io/borrow.hpp"
#include "tfdsl/platform/files.hpp"

namespace tfdsl::detail::csv {

/// Mapped pages take no memory until they are touched, and can be given back one by one.
template <class T>
class Pages {
 public:
  Pages() = default;
  Pages(Pages&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)),
        size_(std::exchange(other.size_, 0)),
        bytes_(std::exchange(other.bytes_, 0)) {}
  Pages& operator=(Pages&&) = delete;
  ~Pages() {
    resize(0);
    if (data_ != nullptr) unmap_pages(data_, bytes_);
  }

  [[nodiscard]] T* data() const { return data_; }

  /// New plain elements are unset.
  void resize(std::size_t size) {
    while (size * sizeof(T) > bytes_) grow();
    if constexpr (is_object<T>) {
      if (size > size_) std::uninitialized_value_construct(data_ + size_, data_ + size);
      if (size < size_) std::destroy(data_ + size, data_ + size_);
    }
    size_ = size;
  }

  /// A large tensor keeps the pages.
  Value<T, Cpu> take(const char* op, const Extents& extents) {
    if (bytes_ <= step) {
      Value<T, Cpu> value = Value<T, Cpu>::make(op, extents);
      std::move(data_, data_ + size_, value.writable());
      return value;
    }
    const auto owner = std::make_shared<Pages>(std::move(*this));
    Value<T, Cpu> value = borrowed<T>(op, owner->data_, extents, owner);
    value.buffer->is_borrowed = false;
    return value;
  }

 private:
  /// Whole pages, and whole elements.
  static constexpr std::size_t step = sizeof(T) << 16U;

  [[gnu::noinline]] void grow() {
    if (bytes_ > max_block_bytes / 2) fail_to_allocate(bytes_);
    const std::size_t bytes = std::max(step, 2 * bytes_);
    void* const same =
        !is_object<T> && data_ != nullptr ? remap_pages(data_, bytes_, bytes) : nullptr;
    data_ = same != nullptr ? static_cast<T*>(same) : moved_to(bytes);
    bytes_ = bytes;
  }

  T* moved_to(std::size_t bytes) {
    T* const larger = static_cast<T*>(map_pages(bytes));
    if (larger == nullptr) fail_to_allocate(bytes);
    for (std::size_t first = 0; first * sizeof(T) < bytes_; first += step / sizeof(T)) {
      const std::size_t count = std::min(size_ - std::min(size_, first), step / sizeof(T));
      std::uninitialized_move_n(data_ + first, count, larger + first);
      std::destroy_n(data_ + first, count);
      discard_pages(data_ + first, step);
    }
    if (data_ != nullptr) unmap_pages(data_, bytes_);
    return larger;
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace tfdsl::detail::csv
