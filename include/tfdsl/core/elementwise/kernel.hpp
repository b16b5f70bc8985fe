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

[[gnu::noinline]] inline void list_used(std::span<const Input> operands, formula::Uses uses,
                                        const Array** arrays) {
  for (std::size_t i = 0; i < operands.size(); ++i)
    arrays[i] = (uses >> i & 1U) != 0 ? operands[i].array : nullptr;
}

[[gnu::noinline]] inline void list_expendable(std::span<const Array> arrays, Input* operands) {
  for (const Array& array : arrays)
    *operands++ = {.array = array.buffer ? &array : nullptr, .expendable = true};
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
    map(Via<Device>{}, Map<Compute<T>, Pack<Ins...>, Pack<Result, ResultOf<T, Rest>...>, Program>{
                           Program(first, rest...), extents, inputs, outputs});
    return results;
  }

  /// The same for one result that has no gradient, and is no part of an op: `vmap` must see it.
  template <class Node>
  static Array run_alone(const char* op, const Extents& extents, const Operands& operands,
                         formula::Uses kept, const Node& node) {
    if (open_trace == nullptr) [[likely]]
      return std::move(run(op, extents, operands, kept, node)[0]);
    return Alone<Node>{op, extents, node}.trace(operands);
  }

 private:
  template <class Node>
  struct Alone {
    const char* name;
    Extents extents;
    Node node;

    [[nodiscard, gnu::cold]] Array trace(const Operands& operands) const {
      const Array* inputs[count];
      list_used(operands, Node::uses, inputs);
      Tracing tracing(inputs);
      auto result = run(name, extents, operands, ~formula::Uses{0}, node);
      tracing.end({this, sizeof *this, again}, inputs, result);
      return std::move(result[0]);
    }

    [[gnu::cold]] static bool again(const void* op, std::span<Array> inputs, Array* output,
                                    Batch* batch) {
      const auto& own = *static_cast<const Alone*>(op);
      if (batch != nullptr) batch->align(own.extents.rank);
      Operands operands;
      list_expendable(inputs, operands.data());
      *output = run_alone(own.name, batch != nullptr ? batch->of(own.extents) : own.extents,
                          operands, 0, own.node);
      return true;
    }
  };

  template <class U>
  static constexpr formula::Uses of_dtype() {
    formula::Uses uses = 0;
    int position = 0;
    ((uses |= std::is_same_v<U, Ins> ? formula::use_of(position) : 0, ++position), ...);
    return uses;
  }
};

}  // namespace tfdsl::detail
