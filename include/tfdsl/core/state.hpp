#pragma once

#include <utility>

#include "tfdsl/core/tensor.hpp"

namespace tfdsl {

/// A field that is saved and not trained, such as a running mean. A forward pass may `update` it
/// through a const model. A loss sees a copy of the model, whose new state `minimize_with` commits
/// if the step succeeds, and `grad` discards.
template <TypedTensor X>
class State {
 public:
  State() = default;
  State(const X& initial) { update(initial); }

  [[nodiscard]] const X& operator*() const { return value_; }
  const X* operator->() const { return &value_; }

  /// No gradient flows through the new value.
  void update(X next) const {
    detail::Access::value(next).node = {};
    value_ = std::move(next);
  }

 private:
  friend struct detail::Access;
  mutable X value_;
};

}  // namespace tfdsl
