#pragma once

// An optimizer's step within a compiled function. It is not recorded: each replay calls the
// optimizer itself, which so keeps its counts, schedules and promises, whoever wrote it.

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>

#include "tfdsl/core/any_tensor.hpp"
#include "tfdsl/core/reflection/leaves.hpp"
#include "tfdsl/optim/machinery/replicas.hpp"
#include "tfdsl/storage/recorder.hpp"

namespace tfdsl::detail {

/// Two models of the right type, into which a replay puts the weights and the gradients.
struct Shells : Counted {
  ModelView model;
  ModelView gradients;
};

struct ReadyGradient {
  std::size_t position;
  const Array* gradient;
};

/// An optimizer among a compiled function's arguments, and the weight that its batch was given.
struct Stepper {
  void* optimizer;
  double weight;
};

struct StepRecipe {
  Shared<Shells> (*make_shells)(const void* model);
  /// What `Replicas::join` gives. It is null for an optimizer of one process.
  Shared<Counted> (*join)(Stepper stepper);
  /// Whether the step was taken.
  bool (*take)(Stepper stepper, Counted* joined, Shells& shells,
               std::span<const ReadyGradient> ready);
};

struct MinimizerCall {
  const void* optimizer = nullptr;
  std::size_t bytes = 0;
  double weight = 1;
  const void* model = nullptr;
  ModelView weights;
  const StepRecipe* recipe = nullptr;
  /// These are known only just before the optimizer is called.
  ModelView gradients;
  std::span<const Array> next_state;
  PoolVector<std::size_t> ready;
};

template <class Optimizer, class Joined>
void offer_gradient(Optimizer& optimizer, Joined& replicas, std::size_t position,
                    const Array& gradient) {
  replicas.offer(position, gradient);
  if constexpr (requires(const AnyTensor& any) { optimizer.gradient_ready(position, any); }) {
    optimizer.gradient_ready(position, AnyTensor(gradient.buffer->dtype, gradient));
  }
}

/// What an optimizer's `weighted` returns.
template <class Optimizer>
concept IsWeighted = requires(Optimizer& optimizer) { optimizer.tfdsl_whole(); };

/// `Take()(optimizer, model, gradients)` says whether it took the step.
template <class Optimizer, class M, class Take>
struct RecipeOf {
  using Replica = decltype(Replicas::join(std::declval<Optimizer&>()));
  static constexpr bool is_alone = std::is_same_v<Replica, Replicas::Alone>;

  static decltype(auto) minimizer_of(Stepper stepper) {
    if constexpr (IsWeighted<Optimizer>) {
      using Whole = std::remove_reference_t<decltype(std::declval<Optimizer&>().tfdsl_whole())>;
      return static_cast<Whole*>(stepper.optimizer)->weighted(stepper.weight);
    } else {
      return *static_cast<Optimizer*>(stepper.optimizer);
    }
  }

  struct Models : Shells {
    explicit Models(const M& like) : own(like), slopes(like) {
      model = ModelView::of(own);
      gradients = ModelView::of(slopes);
    }
    Owned<M> own;
    Owned<M> slopes;
  };

  struct Joined : Counted {
    explicit Joined(Optimizer& optimizer) : replica(Replicas::join(optimizer)) {}
    Replica replica;
  };

  [[gnu::cold]] static Shared<Shells> make_shells(const void* model) {
    return make_pooled<Models, Shells>(*static_cast<const M*>(model));
  }

  static bool take(Stepper stepper, [[maybe_unused]] Counted* joined, Shells& shells,
                   std::span<const ReadyGradient> ready) {
    auto&& optimizer = minimizer_of(stepper);
    auto& models = static_cast<Models&>(shells);
    const auto hand_in = [&](auto&& replica) {
      for (const auto& [position, gradient] : ready)
        offer_gradient(optimizer, replica, position, *gradient);
      replica.meet();
    };
    if constexpr (is_alone) {
      hand_in(Replica{});
    } else {
      hand_in(static_cast<Joined*>(joined)->replica);
    }
    if constexpr (std::is_same_v<M, Owned<M>>) {
      return Take{}(optimizer, models.own, models.slopes);
    } else {
      M tied = std::apply([](auto&... parts) { return std::tie(parts...); }, models.own);
      return Take{}(optimizer, tied, models.slopes);
    }
  }

  static constexpr StepRecipe recipe = [] {
    StepRecipe own{make_shells, nullptr, take};
    if constexpr (!is_alone) {
      own.join = [](Stepper stepper) {
        auto&& optimizer = minimizer_of(stepper);
        return make_pooled<Joined, Counted>(optimizer);
      };
    }
    return own;
  }();
};

template <class M>
inline constexpr bool has_shell = std::is_same_v<M, Owned<M>>;
template <class... Parts>
  requires(std::is_lvalue_reference_v<Parts> && ...)
inline constexpr bool has_shell<std::tuple<Parts...>> =
    (std::is_same_v<Parts, Owned<Parts>&> && ...);

template <class Count>
Count unrecordable(Count count) {
  stop_recording("it reads an optimizer's count");
  return count;
}

/// It does nothing unless a recording is under way, and the optimizer is one of its arguments.
class RecordedStep {
 public:
  template <class Optimizer, class M, class Take>
  RecordedStep(Optimizer& optimizer, const M& model, Take /*take*/) {
    if constexpr (std::is_object_v<Optimizer> && has_shell<M>) {
      if (active_recorder == nullptr) [[likely]]
        return;
      call_ = {std::addressof(optimizer),
               sizeof optimizer,
               1,
               std::addressof(model),
               ModelView::of(model),
               &RecipeOf<Optimizer, M, Take>::recipe,
               {},
               {},
               {}};
      if constexpr (IsWeighted<Optimizer>) {
        call_.optimizer = std::addressof(optimizer.tfdsl_whole());
        call_.bytes = sizeof optimizer.tfdsl_whole();
        call_.weight = optimizer.tfdsl_weight();
      }
      is_active_ = active_recorder->begin_step(call_);
    }
  }

  explicit operator bool() const { return is_active_; }

  /// For what a replay does by itself.
  [[nodiscard]] Unrecorded aside() const { return Unrecorded(is_active_); }

  void note_ready(std::size_t position) {
    if (is_active_) call_.ready.push_back(position);
  }

  /// `next_state` is what a step that is taken commits.
  [[nodiscard]] Unrecorded before_minimizer(ModelView gradients,
                                            std::span<const Array> next_state = {}) {
    if (is_active_ && active_recorder != nullptr) {
      call_.gradients = gradients;
      call_.next_state = next_state;
      active_recorder->before_minimizer(call_);
    }
    return aside();
  }

  /// Once the model has its new values.
  void finish() const {
    if (is_active_ && active_recorder != nullptr) active_recorder->after_minimizer();
  }

 private:
  bool is_active_ = false;
  MinimizerCall call_;
};

}  // namespace tfdsl::detail
