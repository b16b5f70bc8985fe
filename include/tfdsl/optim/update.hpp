#pragma once

// One pass of a rule's formula over a weight and its slots, or over some of their rows.

#include <array>
#include <cstddef>
#include <utility>

#include "tfdsl/core/fuse.hpp"
#include "tfdsl/core/value.hpp"

namespace tfdsl::detail {

/// Making one may throw and changes no value; applying it cannot fail. Slots have the compute type.
template <class T, class Device, std::size_t Slots>
class Update {
 public:
  /// The weight, and then its slots.
  using Targets = std::array<Array*, 1 + Slots>;

  /// With `by_rows`, a gradient that is held as rows changes only those.
  Update(const Targets& targets, const Array& gradient, bool by_rows) : targets_(targets) {
    each_target(
        [&]<class U>(std::size_t i, U* /*dtype*/) { Value<U, Device>::unshare(*targets[i]); });
    if (!by_rows || !gradient.is_rows()) {
      gradient_ = gradient.bytes();
      return;
    }
    rows_ = gradient.merged_rows();
    gradient_ = data_of(rows_.values);
    each_target([&]<class U>(std::size_t i, U* /*dtype*/) {
      const auto copy = Value<U, Device>::make("gather", worked_extents());
      gather_rows(copy.on, picked(static_cast<const U*>(targets[i]->bytes()), copy.writable()));
      gathered_[i] = copy.buffer;
    });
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
      run(updates, formula, std::make_integer_sequence<int, Slots>{});
    }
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

  template <int>
  using SlotType = C;

  template <class F>
  static void each_target(F f) {
    f(0, static_cast<T*>(nullptr));
    for (std::size_t i = 1; i <= Slots; ++i) f(i, static_cast<C*>(nullptr));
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

  template <class Updates, class Formula, int... Slot>
  void run(Updates& updates, const Formula& rule,
           std::integer_sequence<int, Slot...> /*slots*/) const {
    const auto result =
        rule(placeholder<C>(formula::Argument<0>{}), placeholder<C>(formula::Argument<1>{}),
             placeholder<C>(formula::Argument<2 + Slot>{})...);
    static_assert(is_instance<std::remove_const_t<decltype(result)>, Outputs>,
                  "a rule returns outputs(weight, slots...)");
    const auto program = boost::hana::unpack(result.results, [](const auto&... each) {
      static_assert(sizeof...(each) == 1 + Slots, "a rule has an output for each of its slots");
      return formula::Program<decltype(lower<C>("", each))...>(lower<C>("", each)...);
    });
    const Extents extents = worked_extents();
    void* const outputs[] = {worked(0), worked(1 + Slot)...};
    const MapInput inputs[] = {
        {outputs[0], &extents}, {gradient_, &extents}, {outputs[1 + Slot], &extents}...};
    // A slot that only decays would end as a subnormal number, and stay one.
    map(updates,
        Map<C, Pack<T, T, SlotType<Slot>...>, Pack<T, SlotType<Slot>...>,
            std::remove_const_t<decltype(program)>>{program, extents, inputs, outputs, true});
  }

  Targets targets_;
  const void* gradient_ = nullptr;
  Deferred::Rows rows_;
  std::array<Shared<Buffer>, 1 + Slots> gathered_;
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
