#pragma once

// One pass of formulas over values: finds room for the results, and calls the back end.

#include <array>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "tfdsl/core/tape/broadcast.hpp"
#include "tfdsl/core/value.hpp"
#include "tfdsl/formula/nodes.hpp"

namespace tfdsl::detail {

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

/// Formulas in the dtype `T` over operands of the dtypes `Ins`.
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
    if (spare != nullptr) return {spare->buffer.twin(), {}, extents};
    return Value<U, Device>::make(op, extents);
  }
};

}  // namespace tfdsl::detail
