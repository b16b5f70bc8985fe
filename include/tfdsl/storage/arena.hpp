#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "tfdsl/storage/region.hpp"

namespace tfdsl {

/// Memory of the caller's, for code that must not allocate, lock or call the system. It must
/// outlive every tensor that is made in it, so declare it before the model and the optimizer.
class Arena {
 public:
  /// It writes to all the memory, so that no run meets a fresh page.
  explicit Arena(std::span<std::byte> memory) : region_(memory) {
    std::ranges::fill(memory, std::byte{});
  }

  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  ~Arena() {
    if (region_.collect() > 0) {
      detail::abort_with(
          "Arena: it was destroyed before tensors that were made in it; declare it before the "
          "model, the optimizer and any results");
    }
    if (detail::current_region == nullptr) detail::free_strays();
  }

  /// Returns `f()`, whose tensors take their memory from the arena and whose ops run on this thread
  /// alone. If the memory is too small, an `ArenaError` comes before an optimizer's first write, or
  /// else when `f` returns.
  template <class F>
  auto run(F&& f) {
    const Running running(*this);
    if constexpr (std::is_void_v<decltype(std::forward<F>(f)())>) {
      std::forward<F>(f)();
      region_.check();
    } else {
      auto result = std::forward<F>(f)();
      region_.check();
      return result;
    }
  }

  /// The least memory that would have served all the runs so far.
  [[nodiscard]] std::size_t peak_size() const { return region_.peak_size(); }

 private:
  class Running {
   public:
    explicit Running(Arena& arena) : arena_(arena), outer_(detail::current_region) {
      if (is_nested()) return;
      if (arena.is_running_.exchange(true, std::memory_order_acquire)) {
        detail::fail<ValueError>("Arena: it is already running, on another thread or further out");
      }
      arena.region_.begin_run();
      detail::current_region = &arena.region_;
    }

    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;

    ~Running() {
      if (is_nested()) return;
      detail::current_region = outer_;
      arena_.region_.end_run();
      arena_.is_running_.store(false, std::memory_order_release);
    }

   private:
    [[nodiscard]] bool is_nested() const { return outer_ == &arena_.region_; }

    Arena& arena_;
    detail::Region* outer_;
  };

  detail::Region region_;
  std::atomic<bool> is_running_{false};
};

}  // namespace tfdsl
