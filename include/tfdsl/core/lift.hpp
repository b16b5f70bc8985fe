#pragma once

// Turns a function of the formula language into an op on typed operands.

#include <limits>
#include <type_traits>
#include <utility>

#include "tfdsl/core/elementwise.hpp"
#include "tfdsl/core/operands.hpp"
#include "tfdsl/core/tensor.hpp"

namespace tfdsl::detail {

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

/// A tensor that is not const is the op's own, which may reuse its buffer.
template <class T, class X>
  requires is_tensor<std::remove_const_t<X>>
Given<typename X::value_type> lower(const char* /*op*/, X& x) {
  constexpr Axes stretches = stretchable_axes(codes<typename X::shape_type>);
  return {{&Access::value(x), stretches, !std::is_const_v<X>}};
}

template <class Function, class T, class... Xs>
auto lift_as(const char* op, Xs&... operands) {
  using Fused = FusedOf<std::remove_const_t<Xs>...>;
  if constexpr (std::is_void_v<Fused>) {
    return Access::tensor<ShapeOf<std::remove_const_t<Xs>...>>(
        apply_erased<Function, T, DeviceOf<std::remove_const_t<Xs>...>>(op,
                                                            lower<T>(op, operands)...));
  } else {
    auto node = formula::call<Function>(lower<Fused>(op, operands)...);
    return Formula<Fused, decltype(node)>{node};
  }
}

/// `Function` of operands that are `Elementwise`: a tensor, or inside `fuse` a longer formula.
template <class Function, class... Xs>
auto lift(const char* op, Xs&... operands) {
  return lift_as<Function, DtypeOf<std::remove_const_t<Xs>...>>(op, operands...);
}

}  // namespace tfdsl::detail
