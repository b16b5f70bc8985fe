#pragma once

// Makes a minimizer of an update rule. A rule has a `name`, a number of `slots` for each weight, a
// `Config` that it can `check`, a constructor from the config and the step's number, and a formula
// `(weight, gradient, slots...)` that returns `outputs(weight, slots...)`.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "tfdsl/autodiff/loss_rules.hpp"
#include "tfdsl/core/fuse.hpp"
#include "tfdsl/core/leaves.hpp"
#include "tfdsl/optim/weights.hpp"

namespace tfdsl::detail {

inline void check_not_negative(const char* rule, const char* setting, double value) {
  if (value >= 0 && std::isfinite(value)) return;
  fail<ValueError>("{}: {} must be finite and not negative, but is {:g}", rule, setting, value);
}

inline void check_decay_rate(const char* rule, const char* setting, double value) {
  if (value >= 0 && value < 1) return;
  fail<ValueError>("{}: {} must be in [0, 1), but is {:g}", rule, setting, value);
}

// clang-format off
template <class Weight, class Minimizer> struct WeightsMustHaveMinimizerDtype;
template <class M, class Given> struct GradientsMustHaveModelType;
// clang-format on

template <class T, class Values>
struct WeightsFlaw : std::type_identity<void> {
  using Device = Cpu;
};
template <class T, class First, class D, class... Ts, class... Ds>
struct WeightsFlaw<T, Pack<Value<First, D>, Value<Ts, Ds>...>>
    : FirstOf<Unless<SameDtype<T, First>, WeightsMustHaveMinimizerDtype<First, T>>,
              Unless<SameDtype<T, Ts>, WeightsMustHaveMinimizerDtype<Ts, T>>...,
              Unless<SameDevice<D, Ds>, DevicesMustMatch<D, Ds>>...> {
  using Device = D;
};

/// Half-precision weights are updated, and keep their slots, in float.
template <class T, class Rule>
class RuleMinimizer {
 public:
  using Config = typename Rule::Config;

  template <class M, class G>
  struct Flaw
      : FirstOf<
            typename DifferentiableFlaw<M>::type,
            Unless<is_writable<M>, ModelMustNotBeConstOrTemporary<M>>,
            typename WeightsFlaw<T, typename TreeOf<M>::Trained>::type,
            Unless<std::is_same_v<Owned<M>, Owned<G>>, GradientsMustHaveModelType<Owned<M>, G>>> {};

  RuleMinimizer() = default;
  explicit RuleMinimizer(const Config& settings) : config(settings) { Rule::check(config); }

  /// Takes one step, or throws and changes nothing.
  template <class M, class G, class BrokenRule = typename Flaw<M, G>::type>
    requires NoneBroken<BrokenRule>
  void operator()(M&& model, const G& gradients) {
    step<typename WeightsFlaw<T, typename TreeOf<M>::Trained>::Device>(ModelView::of(model),
                                                                       ModelView::of(gradients));
  }

  [[nodiscard]] std::int64_t step_count() const { return steps_; }

  /// May be changed between steps.
  Config config;

 private:
  using C = Compute<T>;
  static constexpr std::size_t slots = Rule::slots;

  template <class Device>
  void step(ModelView model, ModelView gradients);

  template <class Device>
  static std::vector<Array> make_slots(const Weights& weights) {
    std::vector<Array> made(slots * weights.entries.size());
    for (std::size_t i = 0; i != made.size(); ++i) {
      const Extents& extents = weights.entries[i / std::max<std::size_t>(slots, 1)].weight->extents;
      made[i] = Value<C, Device>::filled(Rule::name, extents, {});
    }
    return made;
  }

  static void check_slots(const Weights& weights, const std::vector<Array>& state) {
    if constexpr (slots > 0) {
      if (state.size() != slots * weights.entries.size()) {
        fail<ShapeError>("{}: the model has {} trainable tensors, but had {} in earlier steps",
                         Rule::name, weights.entries.size(), state.size() / slots);
      }
      for (std::size_t i = 0; i < weights.entries.size(); ++i) {
        weights.check_sizes_of(weights.entries[i], state[i * slots].extents,
                               "in earlier steps had");
      }
    }
  }

  template <int>
  using SlotType = C;

  template <class Device, int... Slot>
  void update(const Weights& weights, const Array* slot,
              std::integer_sequence<int, Slot...> /*slots*/) const {
    const auto result = Rule(config, steps_ + 1)(placeholder<C>(formula::Argument<0>{}),
                                                 placeholder<C>(formula::Argument<1>{}),
                                                 placeholder<C>(formula::Argument<2 + Slot>{})...);
    const auto program = boost::hana::unpack(result.results, [](const auto&... each) {
      return formula::Program<decltype(each.node)...>(each.node...);
    });
    using Update = Map<C, Pack<T, T, SlotType<Slot>...>, Pack<T, SlotType<Slot>...>,
                       std::remove_const_t<decltype(program)>>;
    for (const Weights::Entry& entry : weights.entries) {
      const Extents& extents = entry.weight->extents;
      void* const outputs[] = {entry.weight->bytes(), slot[Slot].bytes()...};
      const MapInput inputs[] = {{outputs[0], &extents},
                                 {entry.gradient.bytes(), &extents},
                                 {outputs[1 + Slot], &extents}...};
      map(On<Device>{}, Update{program, extents, inputs, outputs});
      slot += slots;
    }
  }

  std::int64_t steps_ = 0;
  /// For each trainable tensor in turn, its slots.
  std::vector<Array> slots_;
};

// Outside the class, so that it is not inline and can be precompiled.
template <class T, class Rule>
template <class Device>
void RuleMinimizer<T, Rule>::step(ModelView model, ModelView gradients) {
  Rule::check(config);
  Weights weights(Rule::name, model, gradients);
  std::vector<Array> fresh = steps_ == 0 ? make_slots<Device>(weights) : std::vector<Array>();
  std::vector<Array>& state = steps_ == 0 ? fresh : slots_;
  check_slots(weights, state);
  for (const Weights::Entry& entry : weights.entries) {
    static_cast<void>(entry.gradient.bytes());
    Value<T, Device>::unshare(*entry.weight);
  }
  for (Array& slot : state) Value<C, Device>::unshare(slot);

  PoolVector<const Array*> touched;
  if (observers != nullptr) {
    for (const auto& entry : weights.entries)
      touched.insert(touched.end(), {entry.weight, &entry.gradient});
    for (const Array& slot : state) touched.push_back(&slot);
  }
  const Observation observation({Rule::name, touched});

  // Nothing below can fail.
  update<Device>(weights, state.data(), std::make_integer_sequence<int, int{slots}>{});
  if (steps_++ == 0) slots_ = std::move(fresh);
  observation.finish(Arrays{});
}

}  // namespace tfdsl::detail
