#pragma once

// Turns a function of the formula language into an op on typed operands.

#include <limits>
#include <type_traits>
#include <utility>

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/operands.hpp"
#include "tfdsl/core/tensor.hpp"

namespace tfdsl::detail {

template <class T, class Node>
Formula<T, Node> placeholder(const Node& node) {
  return {node};
}

/// A number as a node of a formula in the dtype `T`.
template <class T, class Number>
  requires is_number<Number>
auto lower(const char* op, Number number) {
  using C = Compute<T>;
  if constexpr (std::is_integral_v<T> && !is_among<bool, T, Number>) {
    if (!std::in_range<T>(+number)) {
      fail<ValueError>("{}: {} does not fit in {}", op, +number, data_type<T>);
    }
  }
  const formula::Number<C> node{cpu::convert<C>(number)};
  if constexpr (std::is_same_v<Number, bool>) {
    return formula::call<formula::Truth>(node);
  } else {
    return node;
  }
}

template <class T, class Node>
Node lower(const char* /*op*/, const Formula<T, Node>& x) {
  return x.node;
}

/// The tensor is the op's own, and the op may reuse its buffer.
template <class T, class U, class S, class Device>
ErasedOperand<Canonical<U>> lower(const char* /*op*/, const Tensor<U, S, Device>& x) {
  constexpr Axes stretches = stretchable_axes(codes<S>);
  return {{.array = &Access::value(x), .stretches = stretches, .expendable = true}};
}

template <class X>
void let_go([[maybe_unused]] X& operand, [[maybe_unused]] const Array& result = {}) {
  if constexpr (is_tensor<X>) Access::take(operand).buffer.leave_to(result.buffer);
}

/// A number is rounded to a half before it is compared with one, so that 0.1 equals 0.1.
template <class Function, class T, class X>
using Compared = std::conditional_t<is_half<T> && std::is_arithmetic_v<X> &&
                                        std::is_base_of_v<formula::Condition, Function>,
                                    T, const X&>;

template <class Function, class T, class... Xs>
auto lift_as(const char* op, Xs&... operands) {
  if constexpr (std::is_void_v<FusedOf<Xs...>>) {
    auto result = Access::tensor<ShapeOf<Xs...>>(apply_erased<Function, T, DeviceOf<Xs...>>(
        op, lower<T>(op, static_cast<Compared<Function, T, Xs>>(operands))...));
    (let_go(operands, Access::value(result)), ...);
    return result;
  } else {
    return placeholder<FusedOf<Xs...>>(formula::call<Function>(
        lower<FusedOf<Xs...>>(op, static_cast<Compared<Function, T, Xs>>(operands))...));
  }
}

/// `Function` of operands that pass `Check`, which it uses up: a tensor, or inside `fuse` a longer
/// formula.
template <class Function, class... Xs>
auto lift(const char* op, Xs&... operands) {
  return lift_as<Function, DtypeOf<Xs...>>(op, operands...);
}

}  // namespace tfdsl::detail
