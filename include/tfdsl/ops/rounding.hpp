#pragma once

// The slope of all but `floor_mod` is 0.

#include "tfdsl/core/elementwise/lift.hpp"
#include "tfdsl/core/operands.hpp"
#include "tfdsl/formula/rounding.hpp"

namespace tfdsl {

/// Rounds each element toward minus infinity, and keeps the dtype. Its gradient is 0.
template <class X>
  requires OneOf<DtypeOf<X>, RealTypes>
auto floor(X x) {
  return detail::lift<detail::formula::Floor>("floor", x);
}

/// Rounds each element toward plus infinity, and keeps the dtype. Its gradient is 0.
template <class X>
  requires OneOf<DtypeOf<X>, RealTypes>
auto ceil(X x) {
  return detail::lift<detail::formula::Ceil>("ceil", x);
}

/// Half to even.
template <class X>
  requires OneOf<DtypeOf<X>, RealTypes>
auto round(X x) {
  return detail::lift<detail::formula::Round>("round", x);
}

/// `floor(a / b)`. An integer division by zero is a `ValueError`.
template <Operand A, Operand B, class Rule = detail::Check<RealTypes, A, B>>
  requires detail::NoneBroken<Rule>
auto floor_div(A a, B b) {
  return detail::lift<detail::formula::FloorDivide>("floor_div", a, b);
}

/// The remainder, which has the sign of `b`. An integer division by zero is a `ValueError`.
template <Operand A, Operand B, class Rule = detail::Check<RealTypes, A, B>>
  requires detail::NoneBroken<Rule>
auto floor_mod(A a, B b) {
  return detail::lift<detail::formula::FloorModulo>("floor_mod", a, b);
}

}  // namespace tfdsl
