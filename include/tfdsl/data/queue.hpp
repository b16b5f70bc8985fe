#pragma once

#include <concepts>
#include <condition_variable>
#include <deque>
#include <exception>
#include <iterator>
#include <mutex>
#include <optional>
#include <utility>

#include "tfdsl/common/errors.hpp"

namespace tfdsl::data {

/// A bounded first-in, first-out queue for any number of threads.
template <std::move_constructible T>
class Queue {
 public:
  explicit Queue(Index capacity) : capacity_(capacity) {
    detail::check_positive("Queue", "capacity", capacity);
  }

  /// Waits for room. Once the queue is closed, it drops the item and returns false.
  bool push(T item) {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [&] { return is_closed_ || std::ssize(items_) < capacity_; });
    if (is_closed_) return false;
    items_.push_back(std::move(item));
    has_item_.notify_one();
    return true;
  }

  /// Waits for an item. Once the queue is closed and empty, it gives none, or throws the error that
  /// the queue was closed with.
  std::optional<T> pop() {
    std::unique_lock lock(mutex_);
    has_item_.wait(lock, [&] { return is_closed_ || !items_.empty(); });
    if (items_.empty() && error_) std::rethrow_exception(error_);
    if (items_.empty()) return std::nullopt;
    std::optional<T> item(std::move(items_.front()));
    items_.pop_front();
    has_room_.notify_one();
    return item;
  }

  /// Wakes all who wait. Only the first call counts.
  void close(std::exception_ptr error = nullptr) {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(is_closed_, true)) error_ = std::move(error);
    has_item_.notify_all();
    has_room_.notify_all();
  }

  /// How many items are waiting. Another thread may change that at once.
  [[nodiscard]] Index size() const {
    const std::scoped_lock lock(mutex_);
    return std::ssize(items_);
  }

 private:
  Index capacity_;
  mutable std::mutex mutex_;
  std::condition_variable has_item_;
  std::condition_variable has_room_;
  std::deque<T> items_;
  bool is_closed_ = false;
  std::exception_ptr error_;
};

}  // namespace tfdsl::data
