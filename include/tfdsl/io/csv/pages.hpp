#pragma once

// A tensor's elements while their number is not yet known. A vector would hold them twice as it
// grows, and again when they are handed over.

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

#include "tfdsl/io/borrow.hpp"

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
    if (data_ != nullptr) ::munmap(data_, bytes_);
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

  static T* checked(void* pages, std::size_t bytes) {
    if (pages == MAP_FAILED) fail_to_allocate(bytes);
    return static_cast<T*>(pages);
  }

  [[gnu::noinline]] void grow() {
    const std::size_t bytes = std::max(step, 2 * bytes_);
#ifdef MREMAP_MAYMOVE
    if (!is_object<T> && data_ != nullptr) {
      data_ = checked(::mremap(data_, bytes_, bytes, MREMAP_MAYMOVE), bytes);
      bytes_ = bytes;
      return;
    }
#endif
    T* const larger = checked(
        ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), bytes);
    for (std::size_t first = 0; first * sizeof(T) < bytes_; first += step / sizeof(T)) {
      const std::size_t count = std::min(size_ - std::min(size_, first), step / sizeof(T));
      std::uninitialized_move_n(data_ + first, count, larger + first);
      std::destroy_n(data_ + first, count);
      ::munmap(data_ + first, step);
    }
    data_ = larger;
    bytes_ = bytes;
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace tfdsl::detail::csv
