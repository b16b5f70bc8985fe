#pragma once

#include <utility>

#include "tfdsl/core/reflection/leaves.hpp"

namespace tfdsl::detail {

/// The values of a model's `State` fields, in their order.
inline PoolVector<Array> states_of(ModelView model) {
  PoolVector<Array> values;
  model.each([&](const Field& /*field*/, const Leaf& leaf) {
    if (leaf.role == Role::state) values.push_back(*leaf.array);
  });
  return values;
}

/// Gives a model's `State` fields, when it ends, the values that they had when it began, or those
/// that it is told to `commit`. It writes only those that differ, so readers may share the model.
class StateGuard {
 public:
  template <class M>
  explicit StateGuard(const M& model) : model_(ModelView::of(model)) {
    if constexpr (TreeOf<M>::has_state) values_ = states_of(model_);
  }
  StateGuard(const StateGuard&) = delete;
  StateGuard& operator=(const StateGuard&) = delete;

  ~StateGuard() {
    if (values_.empty()) return;
    auto next = values_.begin();
    model_.each([&](const Field& /*field*/, const Leaf& leaf) {
      if (leaf.role != Role::state || next == values_.end()) return;
      if (!leaf.array->is_same(*next)) *leaf.array = std::move(*next);
      ++next;
    });
  }

  /// Makes the next values ready to `commit`.
  [[nodiscard]] PoolVector<Array> prepared(PoolVector<Array> next) const {
    for (std::size_t i = 0; i < std::min(next.size(), values_.size()); ++i) {
      next[i] = unless_failed(std::move(next[i]), values_[i]);
    }
    return next;
  }

  void commit(PoolVector<Array> values) noexcept { values_ = std::move(values); }

 private:
  ModelView model_;
  PoolVector<Array> values_;
};

}  // namespace tfdsl::detail
