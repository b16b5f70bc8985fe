#pragma once

// Formulas as recorded ops on values.

#include <array>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "tfdsl/core/elementwise/formula_rule.hpp"
#include "tfdsl/core/elementwise/kernel.hpp"
#include "tfdsl/core/tape/operation.hpp"
#include "tfdsl/formula/functions.hpp"

namespace tfdsl::detail {

template <class T, class Device>
ErasedOperand<T> erase(const Value<T, Device>& value) {
  return {{&value}};
}
template <class T>
ErasedOperand<T> erase(const ErasedOperand<T>& operand) {
  return operand;
}
template <formula::Node Constant>
Constant erase(const Constant& constant) {
  return constant;
}

/// Formulas in the dtype `T` over operands of the dtypes `Ins`, as one op with an output for each.
template <class T, class Device, class... Ins>
struct TapedKernel {
  using Operands = std::array<Input, sizeof...(Ins)>;

  template <class Node>
  static constexpr bool is_taped = GradientCompatible<T> && !Node::is_condition;

  template <class... Nodes>
  static std::array<Array, sizeof...(Nodes)> run(const char* op, const Operands& operands,
                                                 const Nodes&... nodes) {
    const Array* arrays[sizeof...(Ins)];
    for (std::size_t i = 0; i < operands.size(); ++i) arrays[i] = operands[i].array;
    const bool tracked = (is_taped<Nodes> || ...) && is_any_tracked(arrays);
    using Each = std::index_sequence_for<Nodes...>;
    return run_on(Op<Each, Nodes...>{{op, formula::Program<Nodes...>(nodes...)}, tracked}, arrays,
                  operands);
  }

 private:
  template <class Each, class... Nodes>
  struct Op;

  template <std::size_t... Each, class... Nodes>
  struct Op<std::index_sequence<Each...>, Nodes...> : NamedFormulas<Nodes...> {
    using Outputs = std::array<Array, sizeof...(Nodes)>;
    using Formulas = NamedFormulas<Nodes...>;
    using Formulas::name;
    using Formulas::nodes;
    bool is_tracked;

    void explain(const Listener& tell) const {
      op::Formula own;
      own.dtype = data_type<Compute<T>>;
      own.add_formula(nodes);
      tell(own);
    }

    [[nodiscard]] Outputs forward(const Operands& operands) const {
      const formula::Uses kept = is_tracked ? (kept_by<Nodes>() | ...) : 0;
      if constexpr (sizeof...(Nodes) == 1 && (is_one_step<T, Device, Nodes, Ins...> && ...)) {
        if (const Extents* const sizes = few_alike(operands))
          return {on_few(boost::hana::at_c<0>(nodes), operands, *sizes, kept)};
      }
      return Kernel<T, Device, Ins...>::run(name, extents_of_all(name, operands), operands, kept,
                                            boost::hana::at_c<Each>(nodes)...);
    }

    [[nodiscard]] TracedOp traced() const {
      return {static_cast<const Formulas*>(this), sizeof(Formulas), again};
    }

    /// One of several outputs would need a kernel of its own to run again.
    void record_outputs(Outputs& outputs, Arrays inputs) const {
      if (!is_tracked) return;
      const Forward alone = sizeof...(Nodes) == 1 ? again : nullptr;
      (record_one(name, boost::hana::at_c<Each>(nodes), alone, outputs[Each], inputs), ...);
    }

    [[gnu::cold]] static bool again(const void* op, std::span<Array> inputs, Array* outputs,
                                    Batch* batch) {
      const auto& own = *static_cast<const Formulas*>(op);
      if (batch != nullptr) batch->align();
      Operands operands;
      list_expendable(inputs, operands.data());
      Outputs results = run(own.name, operands, boost::hana::at_c<Each>(own.nodes)...);
      ((outputs[Each] = std::move(results[Each])), ...);
      return true;
    }
  };

  /// The sizes of all the operands, if those are the same few plain numbers; or null.
  [[gnu::always_inline]] static const Extents* few_alike(const Operands& operands) {
    const Extents* sizes = nullptr;
    for (const Input& operand : operands) {
      const Array* const array = operand.array;
      if (array == nullptr) continue;
      if (!array->buffer || array->is_deferred() || (sizes != nullptr && *sizes != array->extents))
        return nullptr;
      sizes = &array->extents;
    }
    return sizes->count() <= few_elements && active_recorder == nullptr ? sizes : nullptr;
  }

  template <class Node>
  [[gnu::always_inline]] static Array on_few(const Node& node, const Operands& operands,
                                             const Extents& sizes, formula::Uses kept) {
    const T* numbers[sizeof...(Ins)]{};
    const Array* spare = nullptr;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Array* const array = operands[i].array;
      if (array == nullptr) continue;
      numbers[i] = static_cast<const T*>(array->buffer->data);
      if (spare == nullptr && operands[i].expendable && (kept >> i & 1U) == 0 &&
          array->is_exclusive())
        spare = array;
    }
    const Index count = sizes.count();
    Array result{
        spare != nullptr ? spare->buffer.twin() : allocate<T>(On<Cpu>{}, count), {}, sizes};
    for (Index i = 0; i < count; ++i)
      static_cast<T*>(result.buffer->data)[i] = element_of(node, numbers, i);
    return result;
  }

  static decltype(auto) extents_of_all([[maybe_unused]] const char* op,
                                       const std::array<Input, sizeof...(Ins)>& operands) {
    if constexpr (sizeof...(Ins) == 1) {
      return (operands[0].array->extents);
    } else {
      return broadcast_extents(op, operands);
    }
  }

  template <class Node>
  static constexpr formula::Uses kept_by() {
    if constexpr (is_taped<Node>) return FormulaRule<T, Device, Node, Ins...>::keeps.inputs;
    return 0;
  }

  template <class Node>
  static void record_one(const char* op, const Node& node, [[maybe_unused]] Forward forward,
                         Array& result, Arrays inputs) {
    if constexpr (is_taped<Node>) {
      record<Value<T, Device>>(
          FormulaRule<T, Device, Node, Ins...>{{op, formula::Program<Node>(node)}}, forward, result,
          inputs);
    }
  }
};

/// How an operand, an `ErasedOperand` or a constant, appears in a formula and in its kernel.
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
struct Slot<ErasedOperand<U>> {
  template <class T>
  using Dtype = U;
  template <int Position>
  static auto node(const ErasedOperand<U>& /*given*/) {
    if constexpr (std::is_same_v<U, bool>) {
      return formula::call<formula::Truth>(formula::Argument<Position>{});
    } else {
      return formula::Argument<Position>{};
    }
  }
  static Input operand(const ErasedOperand<U>& given) { return given; }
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

template <class T, class Device, class Make, class... Erased, int... Position>
auto map_untaped_erased(const char* op, const Make& make,
                        std::integer_sequence<int, Position...> /*all*/,
                        const Erased&... operands) {
  const auto node = make(Slot<Erased>::template node<Position>(operands)...);
  const std::array inputs{Slot<Erased>::operand(operands)...};
  for (const Input& input : inputs) {
    if (observers != nullptr && input.array != nullptr) observe_read(*input.array);
  }
  return Value<ResultOf<T, decltype(node)>, Device>{
      Kernel<T, Device, typename Slot<Erased>::template Dtype<T>...>::run_alone(
          op, broadcast_extents(op, inputs), inputs, 0, node)};
}

/// The same as a constant, for which no gradient is compiled. The values may have any dtypes. It is
/// no op, so observers see only that they are read.
template <class T, class Device, class Make, class... Operands>
auto map_untaped(const char* op, const Make& make, const Operands&... operands) {
  return map_untaped_erased<T, Device>(
      op, make, std::make_integer_sequence<int, sizeof...(Operands)>{}, erase(operands)...);
}

/// A struct, since g++ and clang would spell an alias's condition differently in a library's
/// symbols.
template <class Function, class T>
struct AppliedDtype : std::conditional<std::is_base_of_v<formula::Condition, Function>, bool, T> {};

template <class Function, class T, class Device>
using Applied = Value<typename AppliedDtype<Function, T>::type, Device>;

/// One function of the formula language as a recorded op.
template <class Function, class T, class Device, class... Erased>
Applied<Function, T, Device> apply_erased(const char* op, const Erased&... operands) {
  const auto make = [](const auto&... nodes) { return formula::call<Function>(nodes...); };
  return map_values<T, Device>(op, make, operands...);
}

/// `Function` of a value, and of other values and constants of its dtype.
template <class Function, class T, class Device, class... Rest>
Applied<Function, T, Device> mapped(const char* op, const Value<T, Device>& x,
                                    const Rest&... rest) {
  return apply_erased<Function, T, Device>(op, erase(x), erase(rest)...);
}

/// `a` where `test` holds, and elsewhere `b`.
template <class T, class Device>
Value<T, Device> selected(const char* op, const Value<bool, Device>& test,
                          const Value<T, Device>& a, const Value<T, Device>& b) {
  return apply_erased<formula::Where, T, Device>(op, erase(test), erase(a), erase(b));
}

/// `a` where `test` holds, and elsewhere the element `other`.
template <class T, class Device>
Value<T, Device> masked(const char* op, const Value<bool, Device>& test, const Value<T, Device>& a,
                        const T& other = {}) {
  return selected(op, test, a, Value<T, Device>::filled(op, {}, other));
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
