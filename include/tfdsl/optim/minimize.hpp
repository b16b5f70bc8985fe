#pragma once

#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>

#include "tfdsl/autodiff/grad.hpp"
#include "tfdsl/core/any_tensor.hpp"
#include "tfdsl/core/reflection/leaves.hpp"
#include "tfdsl/core/reflection/state_guard.hpp"
#include "tfdsl/optim/machinery/recorded_step.hpp"
#include "tfdsl/optim/machinery/replicas.hpp"

namespace tfdsl {

/// An optimizer: `optimizer(model, gradients)` takes one step, or throws and changes nothing.
///
/// It may also have `gradient_ready(std::size_t position, const AnyTensor& gradient)`, which
/// `minimize_with` calls during the backward pass for each gradient as it is completed. `position`
/// counts the fields in the order of `for_each_field`. The step may still be abandoned after that.
template <class Optimizer, class M>
concept Minimizer =
    Model<M> && requires(Optimizer& optimizer, M& model, const Gradients<M>& gradients) {
      optimizer(model, gradients);
    };

/// An optimizer may return this. After `skipped`, `minimize_with` does not commit the model's
/// `State`.
enum class StepOutcome {
  /// The optimizer accepted the gradients, though an `Accumulate` may only have stored them.
  taken,
  /// The optimizer took no step, as for gradients that are not finite.
  skipped
};

/// The optional last argument of `minimize_with` and `LossScale::minimize`.
struct MinimizeOptions {
  /// Lets a trainable field that the loss does not reach take a zero gradient.
  bool allow_unused = false;
};

namespace detail {

template <class Optimizer, class M, class G>
StepOutcome take_step(Optimizer& optimizer, M& model, const G& gradients) {
  if constexpr (std::is_same_v<decltype(optimizer(model, gradients)), StepOutcome>) {
    return optimizer(model, gradients);
  } else {
    optimizer(model, gradients);
    return StepOutcome::taken;
  }
}

struct TakeStep {
  bool operator()(auto& optimizer, auto& model, const auto& gradients) const {
    return take_step(optimizer, model, gradients) == StepOutcome::taken;
  }
};

template <class Optimizer, class M>
struct MinimizerMustAcceptModel;

template <class Optimizer, class M>
struct MinimizerFlaw
    : std::type_identity<Unless<Minimizer<Optimizer, M>, MinimizerMustAcceptModel<Optimizer, M>>> {
};
/// The library's optimizers can say what they object to.
template <class Optimizer, class M>
  requires requires { typename Optimizer::template Flaw<M&, Gradients<M>>; }
struct MinimizerFlaw<Optimizer, M> : Optimizer::template Flaw<M&, Gradients<M>> {};

template <class Optimizer, class M>
struct StepFlaw : DifferentiableFlaw<M> {};
template <class Optimizer, Differentiable M>
struct StepFlaw<Optimizer, M> : FirstOf<Unless<is_writable<M>, ModelMustNotBeConstOrTemporary<M>>,
                                        typename MinimizerFlaw<std::remove_reference_t<Optimizer>,
                                                               std::remove_cvref_t<M>>::type> {};

/// The copy of a model for one step. If copying it calls malloc, as for a vector of layers, the
/// thread keeps the emptied copy and assigns to it in the next step.
template <class Copy>
class WorkingCopy {
 public:
  template <class M>
  explicit WorkingCopy(const M& model) : copy(make(model)) {}
  WorkingCopy(const WorkingCopy&) = delete;
  WorkingCopy& operator=(const WorkingCopy&) = delete;

  ~WorkingCopy() {
    if constexpr (is_recycled) {
      ModelView::of(copy).each([](const Field& /*field*/, const Leaf& leaf) {
        if (leaf.link != nullptr) *leaf.link = {};
        if (leaf.variable != nullptr) {
          *leaf.variable = {};
        } else {
          *leaf.array = {};
        }
      });
      spare() = std::move(copy);
    }
  }

  Copy copy;

 private:
  static constexpr bool is_recycled = Tree<Copy>::allocates && !Tree<Copy>::holds_resources &&
                                      std::is_copy_assignable_v<Copy> &&
                                      std::is_nothrow_move_assignable_v<std::optional<Copy>>;

  static std::optional<Copy>& spare() {
    auto& kept = per_thread<std::optional<Copy>>();
    return kept;
  }

  template <class M>
  static Copy make(const M& model) {
    if constexpr (is_recycled) {
      if (std::optional<Copy> kept = std::exchange(spare(), std::nullopt)) {
        *kept = model;
        return *std::move(kept);
      }
    }
    return model;
  }
};

template <class M, class Optimizer, class F>
auto minimize(RecordedStep& recorded, Optimizer& optimizer, F& loss,
              std::remove_reference_t<M>& model, MinimizeOptions options) {
  auto replicas = [&] {
    const Unrecorded aside = recorded.aside();
    return Replicas::join(optimizer);
  }();
  StateGuard state(model);
  WorkingCopy<Gradients<M>> working(model);
  Differentiation pass(ModelView::of(working.copy));
  auto value = call_loss<M>(loss, working.copy);
  pass.backward(loss_in(value), [&](std::size_t position, const Array& gradient) {
    const Unrecorded aside = recorded.aside();
    recorded.note_ready(position);
    offer_gradient(optimizer, replicas, position, gradient);
  });
  if (!options.allow_unused) pass.check_all_reached("minimize_with");
  PoolVector<Array> next_state;
  if constexpr (TreeOf<M>::has_state) {
    next_state = state.prepared(states_of(ModelView::of(working.copy)));
  }
  pass.become_gradients();
  const Unrecorded aside = recorded.before_minimizer(ModelView::of(working.copy), next_state);
  replicas.meet();
  if (TakeStep{}(optimizer, model, working.copy)) state.commit(std::move(next_state));
  return value;
}

}  // namespace detail

/// `M` is `Differentiable` and can be written, and `Optimizer` is a `Minimizer` of it.
template <class M, class Optimizer>
concept TrainableBy = detail::passes<detail::StepFlaw<Optimizer, M>>;

/// One training step: differentiates `loss(model)`, has `optimizer` update the model, commits its
/// `State`, and returns the loss from before the step, with any auxiliary outputs. If anything
/// throws, the model is unchanged. A trainable field that the loss does not reach is a
/// `ValueError`, unless the options allow it.
template <class Optimizer, class F, TrainableBy<Optimizer> M>
auto minimize_with(Optimizer&& optimizer, F&& loss, M&& model, MinimizeOptions options = {})
    -> detail::IfScalar<decltype(detail::try_loss<M>(loss, 0))> {
  detail::RecordedStep recorded(optimizer, model, detail::TakeStep{});
  auto value = detail::minimize<M>(recorded, optimizer, loss, model, options);
  recorded.finish();
  return value;
}

template <
    class Optimizer, class F, class M,
    class Loss = decltype(detail::try_loss<M>(std::declval<F&>(), 0)),
    class Rule = detail::BrokenIn<detail::FirstOf<typename detail::StepFlaw<Optimizer, M>::type,
                                                  typename detail::ResultFlaw<Loss>::type>>>
Tensor<float, Shape<>> minimize_with(Optimizer&&, F&&, M&&, MinimizeOptions = {}) = delete;

}  // namespace tfdsl
