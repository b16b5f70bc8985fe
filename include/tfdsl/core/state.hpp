#pragma once

#include <utility>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/storage/shared.hpp"

namespace tfdsl {
namespace detail {

class ModelView;

/// While a loss runs, leads from every copy of a `State` to the one that the step will commit.
struct StateLink : Counted {
  /// Its tensor; null once the step is over.
  void* home = nullptr;
};

}  // namespace detail

/// A field that is saved and not trained, such as a running mean. A forward pass may `update` it
/// through a const model. A loss sees a copy of the model, whose new state `minimize_with` commits
/// if the step succeeds, and `grad` discards. Further copies that the loss makes share that state.
template <TypedTensor X>
class State {
 public:
  State() = default;
  State(X initial) : value_(std::move(initial)) { detail::Access::value(value_).node = {}; }
  State(const State& other) : value_(*other), link_(other.link_) {}
  State(State&&) noexcept = default;
  /// Takes the value of `other`, and stops sharing updates with earlier copies of this state.
  State& operator=(State other) noexcept {
    value_ = std::move(other.value_);
    link_ = std::move(other.link_);
    return *this;
  }
  ~State() = default;

  /// The current tensor, read-only. Change it with `update`.
  [[nodiscard]] const X& operator*() const { return home(); }
  /// Read-only access to the members of the current tensor.
  const X* operator->() const { return &home(); }

  /// No gradient flows through the new value.
  [[gnu::noinline]] void update(X next) const {
    detail::let_escape(detail::Access::value(next));
    detail::Access::value(next).node = {};
    value_ = next;
    home() = std::move(next);
  }

 private:
  friend struct detail::Access;
  friend class detail::ModelView;

  [[nodiscard]] X& home() const {
    return link_ && link_->home != nullptr ? *static_cast<X*>(link_->home) : value_;
  }

  mutable X value_;
  mutable detail::Shared<detail::StateLink> link_;
};

}  // namespace tfdsl
