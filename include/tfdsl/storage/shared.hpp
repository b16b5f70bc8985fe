#pragma once

#include <atomic>
#include <new>
#include <utility>

#include "tfdsl/platform/threads.hpp"
#include "tfdsl/storage/pool.hpp"

namespace tfdsl::detail {

/// The base of what `Shared` owns. It carries its deleter, which need not be this library's.
struct Counted {
  std::atomic<int> references{1};
  void (*destroy)(Counted*) noexcept = nullptr;
};

inline void retain(Counted* object) noexcept {
  std::atomic<int>& count = object->references;
  if (is_single_threaded())
    return count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  count.fetch_add(1, std::memory_order_relaxed);
}

[[gnu::noinline]] inline void release(Counted* object) noexcept {
  std::atomic<int>& count = object->references;
  // A sole owner races with no one, and skips the locked instruction.
  if (const int owners = count.load(std::memory_order_acquire); owners > 1) {
    if (is_single_threaded()) return count.store(owners - 1, std::memory_order_relaxed);
    if (count.fetch_sub(1, std::memory_order_acq_rel) > 1) return;
  }
  object->destroy(object);
}

/// A counted pointer of one word. Unlike `std::shared_ptr` it can tell, with the memory order that
/// a write in place needs, that it is the only owner.
template <class T>
class Shared {
 public:
  Shared() = default;
  /// Takes over one reference.
  explicit Shared(Counted* object) noexcept : object_(object) {}
  Shared(const Shared& other) noexcept : object_(other.object_) {
    if (object_ != nullptr) retain(object_);
  }
  Shared(Shared&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Shared& operator=(Shared other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Shared() {
    if (object_ != nullptr) release(object_);
  }

  void swap(Shared& other) noexcept { std::swap(object_, other.object_); }

  [[nodiscard]] T* get() const noexcept { return static_cast<T*>(object_); }
  T* operator->() const noexcept { return get(); }
  T& operator*() const noexcept { return *get(); }
  explicit operator bool() const noexcept { return object_ != nullptr; }

  [[nodiscard]] bool is_only_owner() const noexcept {
    return object_->references.load(std::memory_order_acquire) == 1;
  }

  // A locked instruction waits for all the work before it. These two need none, for pointers that
  // no other thread can see.

  /// A copy of the only owner.
  [[nodiscard]] Shared twin() const noexcept {
    object_->references.store(2, std::memory_order_relaxed);
    return Shared(object_);
  }

  /// Becomes null, if `twin` is the one other owner.
  void leave_to(const Shared& twin) noexcept {
    if (object_ != nullptr && object_ == twin.object_ &&
        object_->references.load(std::memory_order_acquire) == 2) {
      leak()->references.store(1, std::memory_order_relaxed);
    }
  }

  /// Gives up one reference without dropping it.
  T* leak() noexcept { return static_cast<T*>(std::exchange(object_, nullptr)); }

 private:
  Counted* object_ = nullptr;
};

/// One more owner of an object that has one.
template <class T>
Shared<T> new_owner(T& object) noexcept {
  retain(&object);
  return Shared<T>(&object);
}

/// A `T` from the pool, owned as a `Base`.
template <class T, class Base = T, class... Arguments>
Shared<Base> make_pooled(Arguments&&... arguments) {
  static_assert(alignof(T) <= block_alignment);
  struct Block {
    void* room = pool_allocate<sizeof(T)>();
    ~Block() {
      if (room != nullptr) pool_free(room, sizeof(T));
    }
  } block;
  T* object = new (block.room) T(std::forward<Arguments>(arguments)...);
  block.room = nullptr;
  object->destroy = [](Counted* counted) noexcept {
    T* dying = static_cast<T*>(counted);
    dying->~T();
    pool_free<sizeof(T)>(dying);
  };
  return Shared<Base>(object);
}

}  // namespace tfdsl::detail
