#pragma once

#include <array>
#include <atomic>

#include "tfdsl/core/model.hpp"
#include "tfdsl/core/reflection/leaves.hpp"

namespace tfdsl {

/// Hands snapshots of a model from one thread that trains it to one thread that acts on it. Neither
/// waits for the other, and only the writer allocates or frees.
template <Model M>
class Published {
 public:
  explicit Published(const M& first)
      : slots_{detail::independent_copy(first), detail::independent_copy(first),
               detail::independent_copy(first)} {}

  /// For the writer. The snapshot shares the model's memory, which the next step then copies.
  void publish(const M& model) {
    slots_[back_] = detail::independent_copy(model);
    back_ = middle_.exchange(back_ | fresh, std::memory_order_acq_rel) & ~fresh;
  }

  /// For the reader: the newest snapshot, which stays as it is until the next call.
  [[nodiscard]] const detail::Owned<M>& latest() noexcept {
    if ((middle_.load(std::memory_order_relaxed) & fresh) != 0) {
      front_ = middle_.exchange(front_, std::memory_order_acq_rel) & ~fresh;
    }
    return slots_[front_];
  }

 private:
  /// Marks a middle slot that the reader has not seen.
  static constexpr unsigned fresh = 4;

  // A triple buffer: each side owns one slot, and swaps it for the one in the middle.
  std::array<detail::Owned<M>, 3> slots_;
  unsigned front_ = 0;
  std::atomic<unsigned> middle_{1};
  unsigned back_ = 2;
};

}  // namespace tfdsl
