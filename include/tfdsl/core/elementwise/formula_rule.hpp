#pragma once

// The backward pass of a formula: one kernel for each operand, or under an outer tape one op for
// each node.

#include <cstddef>
#include <type_traits>
#include <utility>

#include "tfdsl/core/elementwise/kernel.hpp"
#include "tfdsl/core/tape/broadcast.hpp"
#include "tfdsl/core/tape/tape.hpp"
#include "tfdsl/formula/derivative.hpp"
#include "tfdsl/types/fast_math.hpp"

namespace tfdsl::detail {

/// An operand of dtype `T`.
template <class T>
struct ErasedOperand : Input {};

/// Defined in formula_op.hpp, which records these rules in turn.
template <class Function, class T, class Device, class... Operands>
Value<T, Device> apply_primitive(const Operands&... operands);

/// Evaluates a formula one recorded op at a time. That is slower than one kernel, but an outer tape
/// can differentiate it, and it needs only a closed set of kernels however deep the nesting.
template <class T, class Device, class Whole>
struct Replay {
  using V = Value<T, Device>;
  const typename Whole::Operands& operands;
  const Extents& extents;

  template <int Gate, class Product>
  using Gating = formula::Call<formula::UnlessZero, formula::Argument<Gate>, Product>;

  template <int Position>
  V operator()(formula::Argument<Position> /*argument*/) const {
    return {*operands[Position].array};
  }
  template <class C>
  V operator()(const formula::Number<C>& number) const {
    return V::filled("grad", {}, cpu::convert<T>(number.value));
  }
  template <int Number>
  V operator()(formula::Whole<Number> /*whole*/) const {
    return (*this)(formula::Number<Compute<T>>{Number});
  }
  template <class Function, class... Nodes>
  [[gnu::cold]] auto operator()(const formula::Call<Function, Nodes...>& call) const
      -> Value<ResultOf<T, formula::Call<Function, Nodes...>>, Device> {
    if constexpr (formula::Call<Function, Nodes...>::is_condition) {
      return {Whole::run_alone("grad", extents, operands, ~formula::Uses{0}, call)};
    } else if constexpr (std::is_same_v<Function, formula::Where>) {
      using boost::hana::at_c;
      const auto test = (*this)(at_c<0>(call.operands));
      return apply_primitive<Function, T, Device>(test, branch(test, true, at_c<1>(call.operands)),
                                                  branch(test, false, at_c<2>(call.operands)));
    } else {
      return boost::hana::unpack(call.operands, [this](const Nodes&... nodes) {
        return apply_primitive<Function, T, Device>(operand(nodes)...);
      });
    }
  }

  /// The gradient of a product, which is most of any second derivative, is one op and not three.
  template <int Seed, int Other, class... Factors>
    requires((Factors::uses | ...) == (formula::use_of(Seed) | formula::use_of(Other))) &&
            (!is_instance<Factors, formula::Call> && ...)
  V operator()(
      const Gating<Seed, Gating<Other, formula::Call<formula::Multiply, Factors...>>>& /*call*/)
      const {
    return apply_primitive<formula::GatedByBoth, T, Device>(operand(formula::Argument<Seed>{}),
                                                            operand(formula::Argument<Other>{}));
  }

  /// An argument needs no copy.
  template <int Position>
  [[nodiscard]] ErasedOperand<T> operand(formula::Argument<Position> /*argument*/) const {
    return {{operands[Position].array}};
  }
  [[nodiscard]] auto operand(const auto& node) const { return (*this)(node); }

  /// A branch sees its arguments as constants wherever it is not taken, so that a NaN in its
  /// derivatives there reaches no gradient.
  template <class Node>
  [[nodiscard, gnu::cold]] V branch(const Value<bool, Device>& test, bool taken_if,
                                    const Node& node) const {
    typename Whole::Operands guarded = operands;
    V guards[Whole::count];
    for (std::size_t i = 0; is_instance<Node, formula::Call> && i < Whole::count; ++i) {
      if ((Node::uses >> i & 1U) == 0 || !is_tracked(*operands[i].array)) continue;
      const V live{*operands[i].array};
      const V fixed{live.detached()};
      guards[i] = apply_primitive<formula::Where, T, Device>(test, taken_if ? live : fixed,
                                                             taken_if ? fixed : live);
      guarded[i].array = &guards[i];
    }
    return Replay{guarded, extents}(node);
  }
};

/// The operands of the derivative for one input: the inputs, the result, and the result's gradient.
[[gnu::noinline]] inline void list_saved(const Backward& pass, std::size_t position,
                                         Input* operands) {
  const std::size_t count = pass.input_count();
  bool is_last = true;
  for (std::size_t i = 0; i < count; ++i) {
    operands[i].array = &pass.input(i);
    is_last = is_last && !(i > position && pass.wants(i));
  }
  operands[count].array = &pass.output();
  operands[count + 1] = {.array = &pass.gradient(), .expendable = is_last};
}

/// To an input that may have been broadcast.
template <class V>
[[gnu::noinline]] void give_summed(Backward& pass, std::size_t position, V&& gradient) {
  const Extents& narrow = pass.input(position).extents;
  if (gradient.extents == narrow) return pass.give(position, std::forward<V>(gradient));
  pass.give(position, sum_to(std::forward<V>(gradient), narrow));
}

/// One step of arithmetic on operands of its own dtype. In it and in its derivatives a compiler
/// finds nothing to contract, so single elements give the bits of packets. Under -ffast-math they
/// do not: g++ estimates their quotients, and gives NaN for `1 / 0`.
template <class T, class Device, class Node, class... Ins>
inline constexpr bool is_one_step = false;
template <class T, class Device, class Function, class... Leaves, class... Ins>
  requires HasFewPath<T, Device> && (TFDSL_FAST_MATH == 0) && (std::is_same_v<Ins, T> && ...)
inline constexpr bool is_one_step<T, Device, formula::Call<Function, Leaves...>, Ins...> =
    is_among<Function, formula::Add, formula::Subtract, formula::Multiply, formula::Divide,
             formula::Negate, formula::Square, formula::UnlessZero, formula::GatedByBoth> &&
    !(is_instance<Leaves, formula::Call> || ...);

/// A formula's value at one position of its operands.
template <class T>
T element_of(const auto& node, const T* const* operands, Index position) {
  return evaluate(cpu::InElements<T>{}, node,
                  [&]<int Which>(formula::Argument<Which>) { return operands[Which][position]; });
}

/// All that it takes to run formulas again.
template <class... Nodes>
struct NamedFormulas {
  const char* name;
  formula::Program<Nodes...> nodes;
};

/// The gradient rule of the formula `Node`.
template <class T, class Device, class Node, class... Ins>
struct FormulaRule : NamedFormulas<Node> {
  using V = Value<T, Device>;
  static constexpr int count = sizeof...(Ins);
  using Positions = std::make_integer_sequence<int, count>;
  /// Its operands are the inputs, then the result, then the result's gradient.
  using Derivatives = Kernel<T, Device, Ins..., T, T>;

  /// A complex gradient has the conjugate's slope.
  static constexpr Slope slope = is_complex<T> ? Slope::transposed : Slope::diagonal;

  template <int Position>
  using Derivative =
      decltype(formula::gradient<Position, count, is_complex<T>>(std::declval<const Node&>()));

  static constexpr Keeps keeps = []<int... Position>(std::integer_sequence<int, Position...>) {
    const formula::Uses uses = (Derivative<Position>::uses | ...);
    return Keeps{uses, (uses & formula::use_of(count)) != 0};
  }(Positions{});

  void backward(Backward& pass) const {
    [&]<int... Position>(std::integer_sequence<int, Position...>) {
      ((pass.wants(Position) ? give<Position>(pass) : void()), ...);
    }(Positions{});
  }

  [[gnu::flatten]] bool backward_few(Entry& entry) const
    requires is_one_step<T, Device, Node, Ins...>
  {
    const Index size = entry.extents.count();
    const T* operands[count + 2];
    operands[count] = plain_numbers<T>(entry.output);
    operands[count + 1] = plain_numbers<T>(entry.gradient);
    bool fits = size <= few_elements && operands[count + 1] != nullptr &&
                (!keeps.output || operands[count] != nullptr);
    const Entry::Input* const inputs = entry.inputs().data();
    for (std::size_t i = 0; i < sizeof...(Ins); ++i) {
      if ((Node::uses >> i & 1U) == 0) continue;
      operands[i] = plain_numbers<T>(inputs[i].saved);
      fits = fits && inputs[i].extents.count() == size && takes_few<T>(inputs[i]) &&
             (!keeps.input(i) || operands[i] != nullptr);
    }
    if (!fits) return false;
    [&]<int... Position>(std::integer_sequence<int, Position...>) {
      (give_few<Position>(entry, operands, size), ...);
    }(Positions{});
    return true;
  }

 private:
  template <int Position>
  void give_few([[maybe_unused]] Entry& entry, [[maybe_unused]] const T* const* operands,
                [[maybe_unused]] Index size) const {
    if constexpr (!formula::is_zero<Derivative<Position>>) {
      Entry* const source = entry.inputs()[Position].source;
      if (source == nullptr) return;
      const auto derivative =
          formula::gradient<Position, count, false>(boost::hana::at_c<0>(this->nodes));
      add_few<T>(
          *source, size, [&](Index i) { return element_of(derivative, operands, i); },
          Position + 1 == count ? &entry.gradient.buffer : nullptr);
    }
  }

  template <int Position>
  void give(Backward& pass) const {
    if constexpr (!formula::is_zero<Derivative<Position>>) {
      const auto derivative =
          formula::gradient<Position, count, is_complex<T>>(boost::hana::at_c<0>(this->nodes));
      give_summed(pass, Position, evaluate(pass, Position, derivative));
    }
  }

  static V evaluate(const Backward& pass, std::size_t /*position*/,
                    formula::Argument<count + 1> /*gradient*/) {
    return {pass.gradient()};
  }

  template <class Formula>
  static V evaluate(const Backward& pass, std::size_t position, const Formula& derivative) {
    typename Derivatives::Operands operands;
    list_saved(pass, position, operands.data());
    const Extents& extents = pass.gradient().extents;
    if (pass.is_differentiated())
      return Replay<T, Device, Derivatives>{operands, extents}(derivative);
    return {Derivatives::run_alone("grad", extents, operands, 0, derivative)};
  }
};

}  // namespace tfdsl::detail
