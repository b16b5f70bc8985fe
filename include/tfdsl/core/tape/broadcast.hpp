#pragma once

// Stretching a value and summing it back: each is the other's gradient.

#include <span>
#include <string>
#include <utility>

#include "tfdsl/core/tape/gradient_sum.hpp"
#include "tfdsl/core/tape/operation.hpp"
#include "tfdsl/core/value.hpp"
#include "tfdsl/storage/layout.hpp"

namespace tfdsl::detail {

/// An operand of an elementwise op.
struct Input {
  /// Null for a number.
  const Array* array = nullptr;
  /// The axes that its type allows to stretch.
  Axes stretches = ~Axes{0};
  /// Whether the caller has no more use for it, so that its buffer may become the result's.
  bool expendable = false;
};

[[noreturn, gnu::cold]] inline void fail_to_broadcast(const char* op, const Extents& a,
                                                      const Extents& b, bool has_one) {
  fail<ShapeError>("{}: sizes do not broadcast{}: {} and {}", op,
                   has_one ? " (only a static 1 or a dynamic size stretches)" : "", Sizes{a},
                   Sizes{b});
}

[[gnu::noinline]] inline Extents broadcast_extents(const char* op,
                                                   std::span<const Input> operands) {
  Extents result;
  for (const Input& operand : operands) {
    if (operand.array != nullptr) result.rank = std::max(result.rank, operand.array->extents.rank);
  }
  for (int axis = 0; axis < result.rank; ++axis) {
    result[axis] = 1;
    const Extents* decider = nullptr;
    for (const Input& operand : operands) {
      if (operand.array == nullptr) continue;
      const Extents& sizes = operand.array->extents;
      const int own = axis - (result.rank - sizes.rank);
      if (own < 0 || (sizes[own] == 1 && has_axis(operand.stretches, own))) continue;
      if (decider != nullptr && sizes[own] != result[axis]) {
        fail_to_broadcast(op, *decider, sizes, sizes[own] == 1 || result[axis] == 1);
      }
      decider = &sizes;
      result[axis] = sizes[own];
    }
  }
  return result;
}

/// Folds `x` over `axes` with `Function`, one run of adjacent axes at a time, in the compute type.
template <class Function, class T, class Device>
Value<T, Device> fold(const Value<T, Device>& x, Axes axes, Compute<T> identity,
                      const Extents& result) {
  using C = Compute<T>;
  Value<C, Device> value = converted<C>(x);
  for (int last = x.extents.rank; last > 0; --last) {
    int first = last;
    while (first > 0 && has_axis(axes, first - 1)) --first;
    const Extents& sizes = value.extents;
    if (const Index length = sizes.count(first, last); length != 1) {
      auto folded = Value<C, Device>::make("reduce", sizes.splice(first, last, {}));
      reduce<Function>(x.on,
                       Fold<C>{value.data(), folded.writable(), sizes.count(0, first), length,
                               sizes.count(last, sizes.rank)},
                       identity);
      value = std::move(folded);
    }
    last = first;
  }
  value.extents = result;
  return converted<T>(value);
}

template <class T, class Device>
struct Sum;

template <class T, class Device>
struct Broadcast {
  using V = Value<T, Device>;
  static constexpr const char* name = "broadcast_to";
  static constexpr Keeps keeps{};
  static constexpr Slope slope = Slope::linear;
  /// The input's elements are read as having these sizes.
  Extents from;
  Extents to;

  void explain(const Listener& tell) const { tell(op::Broadcast{from}); }

  [[nodiscard]] V forward(const V& x) const {
    if (checked_count("broadcast_to", to) == from.count()) return {{x.buffer, {}, to}};
    return x.copy_of("broadcast_to", broadcast_layout(from, to));
  }

  bool to_batch(Batch& batch) {
    while (from.rank < to.rank) from = from.splice(0, 0, extents_of(1));
    *this = {batch.of(from), batch.of(to)};
    return true;
  }

  void backward(Backward& pass) const {
    const Sum<T, Device> sum{stretched_axes(from, to), pass.input(0).extents};
    pass.give(0, run(sum, V{pass.gradient()}));
  }

  static Axes stretched_axes(const Extents& narrow, const Extents& wide) {
    Axes axes = 0;
    for (int axis = 0; axis < wide.rank; ++axis) {
      if (narrow.aligned(axis, wide.rank) != wide[axis]) axes |= axis_bit(axis);
    }
    return axes;
  }
};

template <class T, class Device>
struct Sum {
  using V = Value<T, Device>;
  static constexpr const char* name = "sum";
  static constexpr Keeps keeps{};
  static constexpr Slope slope = Slope::linear;
  Axes axes;
  Extents result;

  void explain(const Listener& tell) const { tell(op::Reduce{op::Reduce::sum, axes}); }

  [[nodiscard]] V forward(const V& x) const { return fold<formula::Add>(x, axes, {}, result); }

  bool to_batch(Batch& batch) {
    *this = {axes << 1U, batch.of(result)};
    return true;
  }

  void backward(Backward& pass) const {
    const Extents& whole = pass.input(0).extents;
    pass.give(0, run(Broadcast<T, Device>{whole.reduced(axes, true), whole}, V{pass.gradient()}));
  }
};

/// The gradient of an input of sizes `narrow` that was broadcast.
template <class T, class Device>
[[gnu::noinline]] Value<T, Device> sum_to(Value<T, Device> gradient, const Extents& narrow) {
  if (gradient.extents == narrow) return gradient;
  const Axes axes = Broadcast<T, Device>::stretched_axes(narrow, gradient.extents);
  return run(Sum<T, Device>{axes, narrow}, gradient);
}

template <class T, class Device>
Value<T, Device> stretched(const Value<T, Device>& x, const Extents& to) {
  return x.extents == to ? x : run(Broadcast<T, Device>{x.extents, to}, x);
}

template <class V>
const VectorSpace* space_of() {
  static constexpr VectorSpace space{
      V::lazy_zeros,
      [](Array a, Array b) -> Array { return add_gradients(V{std::move(a)}, V{std::move(b)}); },
      [](Array x, const Extents& to) -> Array { return stretched(V{std::move(x)}, to); }};
  return &space;
}

}  // namespace tfdsl::detail
