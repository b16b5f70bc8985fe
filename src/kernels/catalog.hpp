#pragma once

// A hash table of loops by the keys of their formulas, which is filled at compile time.

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "step_keys.hpp"
#include "tfdsl/backend/compiled/formula_key.hpp"
#include "tfdsl/backend/cpu/maps/packet_loop.hpp"
#include "tfdsl/formula/derivative.hpp"
#include "tfdsl/optim/machinery/update.hpp"

namespace tfdsl::detail::library {

/// As `cpu::map_packets`, for a step so cheap that the loop around it would cost more. Its block is
/// in the first-level cache.
template <class C, class Formula>
[[gnu::flatten]] void step_packets(const void* formulas, const C* const* inputs, C* const* outputs,
                                   Index count) {
  const Formula formula = *static_cast<const Formula*>(formulas);
  cpu::LoadArguments<C, max_step_operands> arguments{{inputs[0], inputs[1], inputs[2]}, 0};
  C* const to = *outputs;
#pragma GCC unroll 4
  for (Index i = 0; i < count; i += cpu::lane_count<C>) {
    arguments.position = i;
    cpu::store(to + i, evaluate(cpu::InLanes<C>{}, formula, arguments));
  }
}

template <class C>
class Catalog {
 public:
  [[nodiscard]] constexpr cpu::MapLoop<C> find(FormulaKey key) const {
    return entries_[place_of(key)].loop;
  }

  template <class Formula>
  constexpr void add_formula() {
    add<formula::Program<Formula>>();
  }

  /// A loop that only plans use, in place of that of `Known`.
  template <class Known, class Formula = Known>
  constexpr void add_step() {
    insert(step_key(key_of<Known>), step_packets<C, Formula>);
  }

  /// Each function of these operands, and its gradient for each of them that is an argument.
  template <class... Operands, class... Functions>
  constexpr void add_functions(Pack<Functions...> /*all*/) {
    (add_with_gradients<formula::Call<Functions, Operands...>, sizeof...(Operands)>(), ...);
  }

  template <class Formula, int Count>
  constexpr void add_with_gradients() {
    add_formula<Formula>();
    if constexpr (std::is_floating_point_v<C>) {
      [this]<int... Position>(std::integer_sequence<int, Position...>) {
        (add_gradient<decltype(formula::gradient<Position, Count, false>(
             std::declval<Formula>()))>(),
         ...);
      }(std::make_integer_sequence<int, Count>{});
    }
  }

  template <class Formula, int Slots>
  constexpr void add_update() {
    using Program = decltype(rule_program<C>(std::declval<Formula>(), formula::Argument<0>{},
                                             std::make_integer_sequence<int, Slots>{}));
    add<Program>();
  }

  /// The step of each optimizer's rule.
  template <template <class> class... Rules>
  constexpr void add_rules() {
    (add_update<decltype(formula_at_step(std::declval<Rules<C>>(), 1)), Rules<C>::slots>(), ...);
  }

 private:
  struct Entry {
    FormulaKey key = 0;
    cpu::MapLoop<C> loop = nullptr;
  };

  /// If it were full, `place_of` would not end, and the table not compile.
  static constexpr std::size_t size = std::is_floating_point_v<C> ? 512 : 128;

  [[nodiscard]] constexpr std::size_t place_of(FormulaKey key) const {
    std::size_t place = key % size;
    while (entries_[place].key != 0 && entries_[place].key != key) place = (place + 1) % size;
    return place;
  }

  constexpr void insert(FormulaKey key, cpu::MapLoop<C> loop) {
    entries_[place_of(key)] = {key, loop};
  }

  template <class Program>
  constexpr void add() {
    insert(key_of<Program>, cpu::loop_of<C, Program>);
  }

  /// One that is 0, or the result's own gradient, needs no loop.
  template <class Gradient>
  constexpr void add_gradient() {
    if constexpr (is_instance<Gradient, formula::Call>) add_formula<Gradient>();
  }

  std::array<Entry, size> entries_{};
};

}  // namespace tfdsl::detail::library
