#pragma once

// Runs formulas over values, and records their gradients.

#include <array>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "tfdsl/core/broadcast.hpp"
#include "tfdsl/core/operation.hpp"
#include "tfdsl/formula/derivative.hpp"
#include "tfdsl/formula/functions.hpp"

namespace tfdsl::detail {

/// An operand of dtype `T`.
template <class T>
struct Given : Input {};

template <class T, class Device>
Given<T> erase(const Value<T, Device>& value) {
  return {{&value}};
}
template <class T>
Given<T> erase(const Given<T>& operand) {
  return operand;
}
template <formula::Node Constant>
Constant erase(const Constant& constant) {
  return constant;
}

template <class T, class Node>
using ResultOf = std::conditional_t<Node::is_condition, bool, T>;

/// An operand whose buffer a result of these sizes can take; null if there is none.
[[gnu::noinline]] inline const Array* find_spare(std::span<const Input> operands,
                                                 formula::Uses candidates, const Extents& extents) {
  for (const Input& operand : operands) {
    if ((candidates & 1U) != 0 && operand.array != nullptr && operand.expendable &&
        operand.array->is_exclusive() && operand.array->extents == extents) {
      return operand.array;
    }
    candidates >>= 1U;
  }
  return nullptr;
}

[[gnu::noinline]] inline void list_inputs(std::span<const Input> operands, formula::Uses uses,
                                          MapInput* inputs) {
  for (const Input& operand : operands) {
    if ((uses & 1U) != 0) *inputs = {operand.array->bytes(), &operand.array->extents};
    ++inputs;
    uses >>= 1U;
  }
}

/// Formulas in the dtype `T` over operands of the dtypes `Ins`, each `T` or `bool`.
template <class T, class Device, class... Ins>
struct Kernel {
  static constexpr std::size_t count = sizeof...(Ins);
  using Operands = std::array<Input, count>;

  /// One pass that no tape sees. The first result may take the buffer of an operand not `kept`.
  template <class... Nodes>
  static std::array<Array, sizeof...(Nodes)> run(const char* op, const Extents& extents,
                                                 const Operands& operands, formula::Uses kept,
                                                 const Nodes&... nodes) {
    MapInput inputs[count];
    list_inputs(operands, (Nodes::uses | ...), inputs);
    constexpr formula::Uses alike = of_dtype<ResultOf<T, At<0, Nodes...>>>();
    const Array* spare = is_object<T> ? nullptr : find_spare(operands, alike & ~kept, extents);
    std::array<Array, sizeof...(Nodes)> results{
        result<ResultOf<T, Nodes>>(op, extents, std::exchange(spare, nullptr))...};
    void* outputs[sizeof...(Nodes)];
    for (std::size_t i = 0; i < results.size(); ++i) outputs[i] = results[i].buffer->data;
    using Program = formula::Program<Nodes...>;
    map(On<Device>{}, Map<Compute<T>, Pack<Ins...>, Pack<ResultOf<T, Nodes>...>, Program>{
                          Program(nodes...), extents, inputs, outputs});
    return results;
  }

 private:
  template <class U>
  static constexpr formula::Uses of_dtype() {
    formula::Uses uses = 0;
    int position = 0;
    ((uses |= std::is_same_v<U, Ins> ? formula::use_of(position) : 0, ++position), ...);
    return uses;
  }

  template <class U>
  static Array result(const char* op, const Extents& extents, const Array* spare) {
    if (spare != nullptr) return spare->detached();
    return Value<U, Device>::make(op, extents);
  }
};

template <class Function, class T, class Device, class... Operands>
Value<T, Device> apply_primitive(const Operands&... operands);

/// Evaluates a formula one recorded op at a time. That is slower than one kernel, but an outer tape
/// can differentiate it, and it needs only a closed set of kernels however deep the nesting.
template <class T, class Device, class Whole>
struct Replay {
  using V = Value<T, Device>;
  const typename Whole::Operands& operands;
  const Extents& extents;

  template <int Position>
  V operator()(formula::Argument<Position> /*argument*/) const {
    return {*operands[Position].array};
  }
  V operator()(const formula::Number<Compute<T>>& number) const {
    return V::filled("grad", {}, static_cast<T>(number.value));
  }
  template <int Number>
  V operator()(formula::Whole<Number> /*whole*/) const {
    return (*this)(formula::Number<Compute<T>>{Number});
  }
  template <class Function, class... Nodes>
  auto operator()(const formula::Call<Function, Nodes...>& call) const
      -> Value<ResultOf<T, formula::Call<Function, Nodes...>>, Device> {
    if constexpr (formula::Call<Function, Nodes...>::is_condition) {
      return {std::move(Whole::run("grad", extents, operands, ~formula::Uses{0}, call)[0])};
    } else if constexpr (std::is_same_v<Function, formula::Where>) {
      using boost::hana::at_c;
      const auto test = (*this)(at_c<0>(call.operands));
      return apply_primitive<Function, T, Device>(test, branch(test, true, at_c<1>(call.operands)),
                                                  branch(test, false, at_c<2>(call.operands)));
    } else {
      return boost::hana::unpack(call.operands, [this](const Nodes&... nodes) {
        return apply_primitive<Function, T, Device>((*this)(nodes)...);
      });
    }
  }

  /// A branch sees its arguments as constants wherever it is not taken, so that a NaN in its
  /// derivatives there reaches no gradient.
  template <class Node>
  [[nodiscard]] V branch(const Value<bool, Device>& test, bool taken_if, const Node& node) const {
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

/// The gradient rule of the formula `Node`.
template <class T, class Device, class Node, class... Ins>
struct FormulaRule {
  using V = Value<T, Device>;
  static constexpr int count = sizeof...(Ins);
  using Positions = std::make_integer_sequence<int, count>;
  /// Its operands are the inputs, then the result, then the result's gradient.
  using Derivatives = Kernel<T, Device, Ins..., T, T>;

  Node node;

  template <int Position>
  using Derivative = decltype(formula::gradient<Position, count, is_complex<T>>(node));

  static constexpr Keeps keeps = []<int... Position>(std::integer_sequence<int, Position...>) {
    const formula::Uses uses = (Derivative<Position>::uses | ...);
    return Keeps{uses, (uses & formula::use_of(count)) != 0};
  }(Positions{});

  void backward(Backward& pass) const {
    [&]<int... Position>(std::integer_sequence<int, Position...>) {
      ((pass.wants(Position) ? give<Position>(pass) : void()), ...);
    }(Positions{});
  }

 private:
  template <int Position>
  void give(Backward& pass) const {
    if constexpr (!formula::is_zero<Derivative<Position>>) {
      const auto derivative = formula::gradient<Position, count, is_complex<T>>(node);
      pass.give(Position,
                sum_to(evaluate(pass, Position, derivative), pass.input(Position).extents));
    }
  }

  static V evaluate(const Backward& pass, std::size_t /*position*/,
                    formula::Argument<count + 1> /*gradient*/) {
    return {pass.gradient()};
  }

  template <class Formula>
  static V evaluate(const Backward& pass, std::size_t position, const Formula& derivative) {
    typename Derivatives::Operands operands;
    bool is_last = true;
    for (std::size_t i = 0; i < sizeof...(Ins); ++i) {
      operands[i].array = &pass.input(i);
      is_last = is_last && !(i > position && pass.wants(i));
    }
    operands[count].array = &pass.output();
    operands[count + 1] = {.array = &pass.gradient(), .expendable = is_last};
    const Extents& extents = pass.gradient().extents;
    if (pass.is_recorded()) return Replay<T, Device, Derivatives>{operands, extents}(derivative);
    return {std::move(Derivatives::run("grad", extents, operands, 0, derivative)[0])};
  }
};

template <class T, class Device, class... Ins>
struct TapedKernel {
  template <class Node>
  static constexpr bool is_taped = GradientCompatible<T> && !Node::is_condition;

  template <class... Nodes>
  static std::array<Array, sizeof...(Nodes)> run(const char* op,
                                                 const std::array<Input, sizeof...(Ins)>& operands,
                                                 const Nodes&... nodes) {
    const Array* arrays[sizeof...(Ins)];
    bool tracked = false;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      arrays[i] = operands[i].array;
      if constexpr ((is_taped<Nodes> || ...)) {
        tracked = (arrays[i] != nullptr && is_tracked(*arrays[i])) || tracked;
      }
    }
    const formula::Uses kept = tracked ? (kept_by<Nodes>() | ...) : 0;
    auto results = Kernel<T, Device, Ins...>::run(op, broadcast_extents(op, operands), operands,
                                                  kept, nodes...);
    if (tracked) {
      Array* result = results.data();
      (record_one(nodes, *result++, arrays), ...);
    }
    return results;
  }

 private:
  template <class Node>
  static constexpr formula::Uses kept_by() {
    if constexpr (is_taped<Node>) return FormulaRule<T, Device, Node, Ins...>::keeps.inputs;
    return 0;
  }

  template <class Node>
  static void record_one(const Node& node, Array& result, std::span<const Array* const> inputs) {
    if constexpr (is_taped<Node>)
      record(FormulaRule<T, Device, Node, Ins...>{node}, result, inputs);
  }
};

/// How an erased operand, a `Given` or a constant, appears in a formula and in its kernel.
template <class Constant>
struct Slot {
  template <class T>
  using Dtype = T;
  template <int Position>
  static Constant node(const Constant& constant) {
    return constant;
  }
  static Input operand(const Constant& /*constant*/) { return {}; }
};

template <class U>
struct Slot<Given<U>> {
  template <class T>
  using Dtype = U;
  template <int Position>
  static auto node(const Given<U>& /*given*/) {
    if constexpr (std::is_same_v<U, bool>) {
      return formula::call<formula::Truth>(formula::Argument<Position>{});
    } else {
      return formula::Argument<Position>{};
    }
  }
  static Input operand(const Given<U>& given) { return given; }
};

template <class T, class Device, class... Erased>
using KernelFor = TapedKernel<T, Device, typename Slot<Erased>::template Dtype<T>...>;

template <class T, class Device, class Make, class... Erased, int... Position>
auto map_erased(const char* op, const Make& make, std::integer_sequence<int, Position...> /*all*/,
                const Erased&... operands) {
  const auto node = make(Slot<Erased>::template node<Position>(operands)...);
  return Value<ResultOf<T, decltype(node)>, Device>{std::move(
      KernelFor<T, Device, Erased...>::run(op, {Slot<Erased>::operand(operands)...}, node)[0])};
}

/// The formula `make(nodes...)` as a recorded op on values and constants.
template <class T, class Device, class Make, class... Operands>
auto map_values(const char* op, const Make& make, const Operands&... operands) {
  return map_erased<T, Device>(op, make, std::make_integer_sequence<int, sizeof...(Operands)>{},
                               erase(operands)...);
}

template <class Function, class T, class Device>
using Applied =
    Value<std::conditional_t<std::is_base_of_v<formula::Condition, Function>, bool, T>, Device>;

/// One function of the formula language as a recorded op.
template <class Function, class T, class Device, class... Erased>
Applied<Function, T, Device> apply_erased(const char* op, const Erased&... operands) {
  const auto make = [](const auto&... nodes) { return formula::call<Function>(nodes...); };
  return map_values<T, Device>(op, make, operands...);
}

template <class Function, class T, class Device, class... Operands>
Value<T, Device> apply_primitive(const Operands&... operands) {
  return apply_erased<Function, T, Device>("grad", erase(operands)...);
}

template <class T, class Device>
Value<T, Device> conjugated(const Value<T, Device>& x) {
  if constexpr (is_complex<T>) return apply_primitive<formula::Conjugate, T, Device>(x);
  return x;
}

}  // namespace tfdsl::detail
