#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include "tfdsl/core/model.hpp"
#include "tfdsl/core/reflection/leaves.hpp"
#include "tfdsl/core/reflection/state_guard.hpp"

namespace tfdsl {

/// The argument by which a model that acts differently in training is told which to do.
enum class Mode {
  evaluation,  ///< Dropout is off, and batch norm uses its running statistics.
  training,    ///< Dropout is on, and batch norm uses the batch's statistics.
};

namespace detail {

template <class Argument>
decltype(auto) in_evaluation(Argument&& argument) {
  if constexpr (std::is_same_v<std::remove_cvref_t<Argument>, Mode>) {
    return Mode::evaluation;
  } else {
    return std::forward<Argument>(argument);
  }
}

template <class M, class... Arguments>
auto call_frozen(const M& model, Arguments&&... arguments) {
  const StateGuard keep_state(model);
  return model(in_evaluation(std::forward<Arguments>(arguments))...);
}

/// Makes each tensor a constant, and each `State` its own.
inline void leave_tapes(ModelView model) {
  model.each([](const Field& /*field*/, const Leaf& leaf) {
    if (leaf.link != nullptr) *leaf.link = {};
    if (leaf.variable == nullptr) {
      leaf.array->node = {};
    } else if (const Array value = leaf.read(); is_tracked(value)) {
      *leaf.variable = make_pooled<Cell>(value.detached());
    }
  });
}

}  // namespace detail

/// A part of a model that is not trained: no tape tracks its weights, optimizers keep no slots for
/// them, and its `State` is never committed. Gradients still flow through it to its inputs.
template <class M>
class Frozen {
 public:
  Frozen() = default;

  Frozen(M model) : value_(std::move(model)) { detail::leave_tapes(detail::ModelView::of(value_)); }

  /// The wrapped model, read-only.
  [[nodiscard]] const M& operator*() const { return value_; }
  /// Read-only access to the members of the wrapped model.
  const M* operator->() const { return &value_; }

  /// Calls the model, with `Mode::evaluation` for any `Mode` among the arguments. Whatever it does
  /// to its `State` is undone.
  template <class... Arguments>
    requires requires(const M& model, Arguments... arguments) { model(arguments...); }
  auto operator()(Arguments&&... arguments) const {
    return detail::call_frozen(value_, std::forward<Arguments>(arguments)...);
  }

 private:
  friend struct detail::Access;
  M value_;
};

}  // namespace tfdsl
