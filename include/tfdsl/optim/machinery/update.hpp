#pragma once

// One pass of a rule's formula over a weight and its slots, or over some of their rows.

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "tfdsl/core/fuse.hpp"
#include "tfdsl/core/value.hpp"
#include "tfdsl/optim/machinery/float_copies.hpp"
#include "tfdsl/optim/machinery/unrounded.hpp"

namespace tfdsl::detail {

template <class Rule>
auto formula_at_step(const Rule& rule, std::int64_t step) {
  if constexpr (requires { rule.at_step(step); }) {
    return rule.at_step(step);
  } else {
    return rule;
  }
}

/// The formulas of a rule in the type `C`. The gradient and the slots follow the weight's argument.
template <class C, class Formula, int... Slot>
auto rule_program(const Formula& rule, const formula::Node auto& weight,
                  std::integer_sequence<int, Slot...> /*slots*/) {
  const auto result = rule(placeholder<C>(weight), placeholder<C>(formula::Argument<1>{}),
                           placeholder<C>(formula::Argument<2 + Slot>{})...);
  static_assert(is_instance<std::remove_const_t<decltype(result)>, Outputs>,
                "a rule returns outputs(weight, slots...)");
  return boost::hana::unpack(result.results, [](const auto&... each) {
    static_assert(sizeof...(each) == 1 + sizeof...(Slot),
                  "a rule has an output for each of its slots");
    return formula::Program<decltype(lower<C>("", each))...>(lower<C>("", each)...);
  });
}

/// Making one may throw and changes no value; applying it cannot fail. Slots have the compute type.
/// With `HasCopy`, the formula steps the weight's float copy, and `add_rounding_to` must follow.
template <class T, class Device, std::size_t Slots, bool HasCopy = false>
class Update {
 public:
  /// The weight, its slots, and any copy.
  using Targets = std::array<Array*, 1 + Slots + (HasCopy ? 1 : 0)>;

  /// With `by_rows`, a gradient that is held as rows changes only those.
  Update(const Targets& targets, const Array& gradient, bool by_rows)
      : targets_(targets), is_unrounded_(is_half<T> && keeps_floats(gradient)) {
    stop_recording("it updates weights in place, and not by an optimizer that is an argument");
    each_target(
        [&]<class U>(std::size_t i, U* /*dtype*/) { Value<U, Device>::unshare(*targets[i]); });
    is_unrounded_ ? read(floats_of(gradient), by_rows) : read(gradient, by_rows);
  }

  template <class Formula>
  void apply(const Formula& formula) const {
    auto updates = start_updates(On<Device>{});
    add_to(updates, formula);
    finish(updates);
    put_back();
  }

  /// A formula with `choose` hands on the one of several that suits its settings.
  template <class Updates, class Formula>
  void add_to(Updates& updates, const Formula& formula) const {
    if constexpr (requires { formula.choose([](const auto& /*chosen*/) {}); }) {
      formula.choose([&](const auto& chosen) { this->add_to(updates, chosen); });
    } else {
      constexpr std::make_integer_sequence<int, Slots> slots;
      if constexpr (is_half<T>) {
        if (is_unrounded_) return run<C>(updates, formula, slots);
      }
      run<T>(updates, formula, slots);
    }
  }

  /// Rounds the copy into the weight, after the formula's updates are finished.
  template <class Updates>
  void add_rounding_to(Updates& updates) const {
    using Program = formula::Program<formula::Argument<0>>;
    const Extents extents = worked_extents();
    const MapInput copy{worked(last), &extents};
    void* const weight = worked(0);
    map(updates, Map<C, Pack<C>, Pack<T>, Program>{Program{}, extents, &copy, &weight});
  }

  /// After the updates are finished.
  void put_back() const {
    if (!rows_.indices) return;
    each_target([&]<class U>(std::size_t i, U* /*dtype*/) {
      put_rows(On<Device>{}, picked(static_cast<const U*>(gathered_[i]->data),
                                    static_cast<U*>(targets_[i]->bytes())));
    });
  }

 private:
  using C = Compute<T>;
  static constexpr std::size_t last = std::tuple_size_v<Targets> - 1;

  template <int>
  using SlotType = C;

  template <class F>
  static void each_target(F f) {
    f(0, static_cast<T*>(nullptr));
    for (std::size_t i = 1; i <= last; ++i) f(i, static_cast<C*>(nullptr));
  }

  void read(const Array& gradient, bool by_rows) {
    if (!by_rows || !gradient.is_rows()) {
      gradient_ = gradient.bytes();
      return;
    }
    rows_ = gradient.merged_rows();
    gradient_ = data_of(rows_.values);
    each_target([&]<class U>(std::size_t i, U* /*dtype*/) {
      const auto copy = Value<U, Device>::make("gather", worked_extents());
      gather_rows(copy.on, picked(static_cast<const U*>(targets_[i]->bytes()), copy.writable()));
      gathered_[i] = copy.buffer;
    });
  }

  [[nodiscard]] Extents worked_extents() const {
    return rows_.indices ? targets_[0]->extents.with(0, rows_.count) : targets_[0]->extents;
  }

  [[nodiscard]] void* worked(std::size_t i) const {
    return rows_.indices ? gathered_[i]->data : targets_[i]->bytes();
  }

  template <class U>
  IndexedRows<U> picked(const U* from, U* to) const {
    const Extents& whole = targets_[0]->extents;
    return {from,
            to,
            static_cast<const Index*>(rows_.indices->data),
            rows_.count,
            whole.count(1, whole.rank),
            1,
            whole[0]};
  }

  static auto weight_node() {
    if constexpr (HasCopy) {
      return formula::call<PreciseWeight<T>>(formula::Argument<0>{},
                                             formula::Argument<2 + int{Slots}>{});
    } else {
      return formula::Argument<0>{};
    }
  }

  template <class Gradient, class Updates, class Formula, int... Slot>
  void run(Updates& updates, const Formula& rule, std::integer_sequence<int, Slot...> slots) const {
    const auto program = rule_program<C>(rule, weight_node(), slots);
    const Extents extents = worked_extents();
    void* const outputs[] = {worked(HasCopy ? last : 0), worked(1 + Slot)...};
    const MapInput inputs[] = {{worked(0), &extents},
                               {gradient_, &extents},
                               {outputs[1 + Slot], &extents}...,
                               {outputs[0], &extents}};
    using Inputs = std::conditional_t<HasCopy, Pack<T, Gradient, SlotType<Slot>..., C>,
                                      Pack<T, Gradient, SlotType<Slot>...>>;
    using Results = Pack<std::conditional_t<HasCopy, C, T>, SlotType<Slot>...>;
    // A slot that only decays would end as a subnormal number, and stay one.
    map(updates, Map<C, Inputs, Results, std::remove_const_t<decltype(program)>>{
                     program, extents, inputs, outputs, true});
  }

  Targets targets_;
  bool is_unrounded_;
  const void* gradient_ = nullptr;
  Deferred::Rows rows_;
  std::array<Shared<Buffer>, 1 + last> gathered_;
};

/// The weight after a formula, which replaces the `slots` and writes over no buffer that is shared.
template <std::size_t Slots, class Formula, class T, class Device>
Value<T, Device> updated_aside(const Formula& formula, Value<T, Device> weight,
                               const Array& gradient, Value<T, Device>* slots) {
  typename Update<T, Device, Slots>::Targets targets{&weight};
  for (std::size_t i = 0; i < Slots; ++i) targets[1 + i] = &slots[i];
  Update<T, Device, Slots>(targets, gradient, false).apply(formula);
  return weight;
}

}  // namespace tfdsl::detail
