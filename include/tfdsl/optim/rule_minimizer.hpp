#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "tfdsl/autodiff/loss_rules.hpp"
#include "tfdsl/core/any_tensor.hpp"
#include "tfdsl/core/reflection/leaves.hpp"
#include "tfdsl/optim/machinery/float_copies.hpp"
#include "tfdsl/optim/machinery/recorded_step.hpp"
#include "tfdsl/optim/machinery/update.hpp"
#include "tfdsl/optim/machinery/weights.hpp"
#include "tfdsl/optim/schedules.hpp"
#include "tfdsl/optim/settings.hpp"

namespace tfdsl {
namespace detail {

// clang-format off
template <class Weight, class Minimizer> struct WeightsMustHaveMinimizerDtype;
template <class M, class Given> struct GradientsMustHaveModelType;
// clang-format on

template <class T, class Values>
struct WeightsFlaw : std::type_identity<void> {};
template <class T, class First, class D, class... Ts, class... Ds>
struct WeightsFlaw<T, Pack<Value<First, D>, Value<Ts, Ds>...>>
    : FirstOf<Unless<SameDtype<T, First>, WeightsMustHaveMinimizerDtype<First, T>>,
              Unless<SameDtype<T, Ts>, WeightsMustHaveMinimizerDtype<Ts, T>>...,
              Unless<SameDevice<D, Ds>, DevicesMustMatch<D, Ds>>...> {};

struct CallMinimizer {
  bool operator()(auto& optimizer, auto& model, const auto& gradients) const {
    optimizer(model, gradients);
    return true;
  }
};

/// The library's rules derive from a public struct of their settings.
template <class Rule>
struct ConfigOf : std::type_identity<Rule> {};
template <class Rule>
  requires requires { typename Rule::Config; }
struct ConfigOf<Rule> : std::type_identity<typename Rule::Config> {};

/// The base of a rule that is no elementwise formula. Its `next(step, weight, gradient, slots)`
/// takes values in the compute type, replaces the slots, and returns the weight.
struct OnWholeTensors {};

/// On a copy, so that a `check` that is not const is still found.
template <class Rule>
// NOLINTNEXTLINE(performance-unnecessary-value-param)
void check_rule(const optim::Require& require, Rule rule) {
  require.not_negative("learning_rate", rule.learning_rate);
  if constexpr (requires { rule.check(require); }) rule.check(require);
}

template <class Rule>
inline constexpr bool is_update_rule = requires(Rule rule) {
  { Rule::name } -> std::convertible_to<const char*>;
  requires std::floating_point<decltype(rule.learning_rate)>;
  requires Rule::slots >= 0 && Rule::slots < max_map_outputs;
};

}  // namespace detail

namespace optim {

/// A struct with a static `name`, a static number of `slots` up to 7, a `learning_rate` and any
/// other settings, and an elementwise formula `operator()(weight, gradient, slots...)` that returns
/// `outputs(weight, slots...)`. It may also have:
///
///     check(const Require&)   to refuse settings
///     initial_slots()         an array of the slots' first values, which are otherwise 0
///     at_step(step)           in place of `operator()`: the formula for a step, counted from 1
template <class Rule>
concept UpdateRule = detail::is_update_rule<Rule>;

/// An optimizer's step count and slots, as `state()` returns them and `restore` takes them.
struct MinimizerState {
  /// The name of the update rule, such as "Adam". `restore` throws a `ValueError` for the state of
  /// another rule.
  std::string rule;
  /// The number of steps taken, from which bias corrections and schedules continue.
  std::int64_t step_count = 0;
  /// For each trainable tensor in turn, its slots. The float copies of float16 or bfloat16 weights
  /// follow, and may be left out.
  std::vector<AnyTensor> slots;
};

/// The optimizer of an update rule, for weights of the dtype `T`. For float16 and bfloat16 it keeps
/// its slots in float, and steps a float copy of each weight.
template <Fractional T, UpdateRule Rule>
class RuleMinimizer {
 public:
  /// The struct of settings, such as `AdamConfig<T>`. For a rule of your own it is the rule itself,
  /// unless that declares a `Config`.
  using Config = typename detail::ConfigOf<Rule>::type;

  /// Its `type` names the first rule that the model `M` and the gradients `G` break, or is `void`.
  /// Compile errors show it as the broken rule.
  template <class M, class G>
  struct Flaw
      : detail::FirstOf<
            typename detail::DifferentiableFlaw<M>::type,
            detail::Unless<detail::is_writable<M>, detail::ModelMustNotBeConstOrTemporary<M>>,
            typename detail::WeightsFlaw<T, typename detail::TreeOf<M>::Trained>::type,
            detail::Unless<std::is_same_v<detail::Owned<M>, detail::Owned<G>>,
                           detail::GradientsMustHaveModelType<detail::Owned<M>, G>>> {};

  RuleMinimizer() = default;
  explicit RuleMinimizer(Config settings) : config(std::move(settings)) {
    detail::check_rule(Require(Rule::name), rule_for(config));
  }

  /// Takes one step, or throws and changes nothing.
  template <class M, class G, class BrokenRule = typename Flaw<M, G>::type>
    requires detail::NoneBroken<BrokenRule>
  void operator()(M&& model, const G& gradients) {
    using detail::ModelView;
    detail::RecordedStep recorded(*this, model, detail::CallMinimizer{});
    if (!recorded)
      detail::stop_recording(
          "it calls an optimizer that is not itself an argument that it takes by reference");
    {
      const detail::Unrecorded aside = recorded.before_minimizer(ModelView::of(gradients));
      step<detail::TrainedDevice<M>>(ModelView::of(model), ModelView::of(gradients));
    }
    recorded.finish();
  }

  /// The number of steps taken, including those of a restored state. A step that throws is not
  /// counted.
  [[nodiscard]] std::int64_t step_count() const { return detail::unrecordable(steps_); }

  /// On the CPU it shares the slots' memory, so while it lives the next step copies them.
  [[nodiscard]] MinimizerState state() const {
    MinimizerState state{Rule::name, steps_, {}};
    for (const Array& slot : slots_) state.slots.emplace_back(data_type<C>, slot);
    for (const Array& copy : copies_.arrays) state.slots.emplace_back(data_type<C>, copy);
    return state;
  }

  /// The next step checks the number and the sizes of the slots against its model.
  void restore(const MinimizerState& state) {
    detail::stop_recording("it resets an optimizer");
    if (state.rule != Rule::name) {
      detail::fail<ValueError>("{}: the state is that of {:?}", Rule::name, state.rule);
    }
    Require(Rule::name).not_negative("step_count", static_cast<double>(state.step_count));
    Slots restored;
    for (const AnyTensor& slot : state.slots) {
      if (slot.dtype() != data_type<C>) {
        detail::fail<ValueError>("{}: a slot must be {}, not {}", Rule::name, data_type<C>,
                                 slot.dtype());
      }
      restored.push_back(detail::Access::value(slot));
    }
    slots_ = std::move(restored);
    copies_ = {};
    steps_ = state.step_count;
  }

  /// The settings, such as `learning_rate`. They may be changed between steps, and each step checks
  /// them.
  Config config;
  /// Scales the learning rate at each step. Like the other public members, it may be changed
  /// between steps.
  Schedule schedule;
  /// Called in each step for each trainable field, to change a copy of `config` for that field.
  std::function<void(const Field&, Config&)> per_field;
  /// Whether a gradient that is held as some rows, as `gather` gives it, updates only those.
  bool sparse_updates = true;

 private:
  using C = detail::Compute<T>;
  using Array = detail::Array;
  using Slots = detail::PoolVector<Array>;
  using Copies = detail::FloatCopies;
  using Weights = detail::Weights;
  static constexpr std::size_t slots = Rule::slots;
  static constexpr bool has_copies = detail::is_half<T>;
  static constexpr bool is_elementwise = !std::is_base_of_v<detail::OnWholeTensors, Rule>;

  friend struct detail::Access;
  void archive(auto& to) {
    to.kind(Rule::name);
    if (const auto steps = to.count("step_count", steps_)) {
      copies_.take_from(slots_, slots, Copies::trainable_sizes(to.trained).size(), has_copies);
      to.per_weight("slot", slots_, *steps > 0 ? slots : 0, true);
      copies_.archive(to, has_copies);
    }
  }

  static Rule rule_for(const Config& settings) {
    Rule rule{};
    static_cast<Config&>(rule) = settings;
    return rule;
  }

  template <class Device>
  void step(detail::ModelView model, detail::ModelView gradients);

  /// The checked and scheduled rule of each trainable field, or one for all of them.
  [[nodiscard]] detail::PoolVector<Rule> rules_for(detail::ModelView model) const {
    const double factor = schedule(steps_);
    Require(Rule::name).not_negative("the schedule's factor", factor);
    detail::PoolVector<Rule> rules;
    const auto add = [&](const Config& settings, const Field* field) {
      const Require require(Rule::name, field);
      Rule& rule = rules.emplace_back(rule_for(settings));
      detail::check_rule(require, rule);
      rule.learning_rate = static_cast<decltype(rule.learning_rate)>(rule.learning_rate * factor);
      if constexpr (requires { Rule::needs_positive_rate; }) {
        require.positive("the scheduled learning_rate", rule.learning_rate);
      }
      require.finite("the scheduled learning_rate", rule.learning_rate);
    };
    if (!per_field) {
      add(config, nullptr);
      return rules;
    }
    model.each([&](const Field& field, const detail::Leaf& leaf) {
      if (leaf.role != Role::trainable) return;
      Config own = config;
      per_field(field, own);
      add(own, &field);
    });
    return rules;
  }

  static const Rule& rule_at(const detail::PoolVector<Rule>& rules, std::size_t field) {
    return rules[std::min(field, rules.size() - 1)];
  }

  template <class Device>
  [[gnu::cold]] static Slots make_slots(const Weights& weights,
                                        const detail::PoolVector<Rule>& rules) {
    using V = detail::Value<C, Device>;
    Slots made;
    for (std::size_t field = 0; field < weights.entries.size(); ++field) {
      const detail::Extents& extents = weights.entries[field].array->extents;
      for (std::size_t slot = 0; slot != slots; ++slot) {
        if constexpr (requires(Rule rule) { rule.initial_slots(); }) {
          made.push_back(V::filled(
              Rule::name, extents,
              static_cast<detail::Real<T>>(Rule(rule_at(rules, field)).initial_slots().at(slot))));
        } else {
          made.push_back(V::lazy_zeros(extents));
        }
      }
    }
    return made;
  }

  /// Throws only before it writes.
  template <class Device>
  void update_in_place(const Weights& weights, const detail::PoolVector<Rule>& rules, Slots& state,
                       Slots& copies) const {
    using Update = detail::Update<T, Device, slots, has_copies>;
    detail::PoolVector<decltype(detail::formula_at_step(rules[0], 1))> formulas;
    for (const Rule& rule : rules) formulas.push_back(detail::formula_at_step(rule, steps_ + 1));
    detail::PoolVector<const Array*> touched;
    detail::PoolVector<Update> updates;
    updates.reserve(weights.entries.size());
    for (Array* slot = state.data(); const Weights::Entry& entry : weights.entries) {
      typename Update::Targets targets{entry.array};
      for (std::size_t i = 1; i <= slots; ++i) targets[i] = slot++;
      if constexpr (has_copies) targets.back() = &copies[updates.size()];
      updates.emplace_back(targets, entry.gradient, sparse_updates);
      if (detail::observers == nullptr) continue;
      touched.insert(touched.end(), targets.begin(), targets.end());
      touched.push_back(&entry.gradient);
    }
    detail::check_arena();
    detail::observed({Rule::name, touched}, [&] {
      auto together = start_updates(detail::On<Device>{});
      for (std::size_t i = 0; i < updates.size(); ++i) {
        updates[i].add_to(together, formulas[std::min(i, formulas.size() - 1)]);
      }
      finish(together);
      if constexpr (has_copies) {
        auto roundings = start_updates(detail::On<Device>{});
        for (const Update& update : updates) update.add_rounding_to(roundings);
        finish(roundings);
      }
      for (const Update& update : updates) update.put_back();
      return detail::Arrays{};
    });
  }

  template <class Device>
  void update_aside(const Weights& weights, const detail::PoolVector<Rule>& rules, Slots& state,
                    Slots& copies) const {
    using namespace detail;
    using V = Value<T, Device>;
    PoolVector<Value<C, Device>> next_slots;
    for (const Array& slot : state) next_slots.push_back({slot});
    Slots next;
    Slots next_copies;
    for (const Weights::Entry& entry : weights.entries) {
      const std::size_t field = next.size();
      const auto stepped =
          rule_at(rules, field)
              .next(steps_ + 1, precise_weight(V{*entry.array}, copies, field),
                    widened_gradient(V{entry.gradient}), &next_slots[field * slots]);
      next.push_back(unless_failed(converted<T>(stepped), *entry.array));
      if constexpr (has_copies) next_copies.push_back(unless_failed(stepped, copies[field]));
    }
    for (std::size_t i = 0; i < state.size(); ++i) {
      next_slots[i] = {unless_failed(next_slots[i], state[i])};
    }
    check_arena();
    for (std::size_t i = 0; i < next.size(); ++i) *weights.entries[i].array = std::move(next[i]);
    std::ranges::move(next_slots, state.begin());
    std::ranges::move(next_copies, copies.begin());
  }

  std::int64_t steps_ = 0;
  /// For each trainable tensor in turn, its slots.
  Slots slots_;
  Copies copies_;
};

// Outside the class, so that it is not inline and can be precompiled.
template <Fractional T, UpdateRule Rule>
template <class Device>
void RuleMinimizer<T, Rule>::step(detail::ModelView model, detail::ModelView gradients) {
  const auto rules = rules_for(model);
  const Weights weights(Rule::name, model, gradients);
  copies_.take_from(slots_, slots, weights.entries.size(), has_copies);
  const bool is_first = steps_ == 0 && slots_.empty();
  Slots fresh = is_first ? make_slots<Device>(weights, rules) : Slots();
  Slots& state = is_first ? fresh : slots_;
  weights.check_slots(state, slots);
  const bool is_refitted = has_copies && !copies_.fit(weights);
  Copies refitted;
  if constexpr (has_copies) {
    if (is_refitted) refitted = copies_.fitted_to<Device>(weights);
  }
  Slots& copies = (is_refitted ? refitted : copies_).arrays;
  // Slots follow their weights, after a `restore` or a move of the model.
  for (Slots* arrays : {&state, &copies}) {
    for (Array& slot : *arrays) {
      if ((slot.buffer->remote == nullptr) != SameDevice<Device, Cpu>)
        slot = detail::Value<C, Device>::from(slot);
    }
  }
  if constexpr (is_elementwise) {
    update_in_place<Device>(weights, rules, state, copies);
  } else {
    update_aside<Device>(weights, rules, state, copies);
  }
  if (is_first) slots_ = std::move(fresh);
  if (is_refitted) copies_ = std::move(refitted);
  ++steps_;
}

}  // namespace optim
}  // namespace tfdsl
