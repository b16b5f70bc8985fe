#pragma once

#include "tfdsl/core/elementwise/lift.hpp"
#include "tfdsl/core/operands.hpp"
#include "tfdsl/formula/trigonometry.hpp"

namespace tfdsl {

template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto sin(X x) {
  return detail::lift<detail::formula::Sin>("sin", x);
}

template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto cos(X x) {
  return detail::lift<detail::formula::Cos>("cos", x);
}

template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto tan(X x) {
  return detail::lift<detail::formula::Tan>("tan", x);
}

template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto asin(X x) {
  return detail::lift<detail::formula::Asin>("asin", x);
}

template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto acos(X x) {
  return detail::lift<detail::formula::Acos>("acos", x);
}

template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto atan(X x) {
  return detail::lift<detail::formula::Atan>("atan", x);
}

/// The angle of the point (x, y), in [-pi, pi].
template <Operand A, Operand B, class Rule = detail::Check<FloatTypes, A, B>>
  requires detail::NoneBroken<Rule>
auto atan2(A y, B x) {
  return detail::lift<detail::formula::Atan2>("atan2", y, x);
}

template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto sinh(X x) {
  return detail::lift<detail::formula::Sinh>("sinh", x);
}

template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto cosh(X x) {
  return detail::lift<detail::formula::Cosh>("cosh", x);
}

template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto tanh(X x) {
  return detail::lift<detail::formula::Tanh>("tanh", x);
}

template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto asinh(X x) {
  return detail::lift<detail::formula::Asinh>("asinh", x);
}

template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto acosh(X x) {
  return detail::lift<detail::formula::Acosh>("acosh", x);
}

template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto atanh(X x) {
  return detail::lift<detail::formula::Atanh>("atanh", x);
}

}  // namespace tfdsl
