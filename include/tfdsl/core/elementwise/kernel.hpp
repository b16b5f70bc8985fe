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

/// Lists the operands that a formula `uses` as `inputs`, and gives room for its result: the buffer
/// of one of the `candidates` that is spare and has these sizes, or else a new one.
template <class T, class Device>
[[gnu::noinline]] Array start_map(const char* op, const Extents& extents,
                                  std::span<const Input> operands, formula::Uses uses,
                                  formula::Uses candidates, MapInput* inputs) {
  const Array* spare = nullptr;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Array* const array = operands[i].array;
    inputs[i] = (uses >> i & 1U) != 0 ? MapInput{array->bytes(), &array->extents} : MapInput{};
    if (spare == nullptr && (candidates >> i & 1U) != 0 && array != nullptr &&
        operands[i].expendable && array->is_exclusive() && array->extents == extents)
      spare = array;
  }
  if (spare != nullptr) return {spare->buffer.twin(), {}, extents};
  return {Value<T, Device>::room_for(op, extents), {}, extents};
}

/// Formulas in the dtype `T` over operands of the dtypes `Ins`.
template <class T, class Device, class... Ins>
struct Kernel {
  static constexpr std::size_t count = sizeof...(Ins);
  using Operands = std::array<Input, count>;

  /// One pass that no tape sees. The first result may take the buffer of an operand not `kept`.
  template <class First, class... Rest>
  static std::array<Array, 1 + sizeof...(Rest)> run(const char* op, const Extents& extents,
                                                    const Operands& operands, formula::Uses kept,
                                                    const First& first, const Rest&... rest) {
    using Result = ResultOf<T, First>;
    constexpr formula::Uses alike = is_object<T> ? 0 : of_dtype<Result>();
    MapInput inputs[count];
    std::array<Array, 1 + sizeof...(Rest)> results{
        start_map<Result, Device>(op, extents, operands, (First::uses | ... | Rest::uses),
                                  alike & ~kept, inputs),
        Value<ResultOf<T, Rest>, Device>::make(op, extents)...};
    void* outputs[1 + sizeof...(Rest)];
    for (std::size_t i = 0; i < results.size(); ++i) outputs[i] = results[i].buffer->data;
    using Program = formula::Program<First, Rest...>;
    map(On<Device>{}, Map<Compute<T>, Pack<Ins...>, Pack<Result, ResultOf<T, Rest>...>, Program>{
                          Program(first, rest...), extents, inputs, outputs});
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
};

}  // namespace tfdsl::detail
