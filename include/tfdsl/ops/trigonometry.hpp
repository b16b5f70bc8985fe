#pragma once

#include "tfdsl/core/elementwise/lift.hpp"
#include "tfdsl/core/operands.hpp"
#include "tfdsl/formula/trigonometry.hpp"

namespace tfdsl {

/// The sine of each element, which is an angle in radians.
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto sin(X x) {
  return detail::lift<detail::formula::Sin>("sin", x);
}

/// The cosine of each element, which is an angle in radians.
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto cos(X x) {
  return detail::lift<detail::formula::Cos>("cos", x);
}

/// The tangent of each element, which is an angle in radians.
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto tan(X x) {
  return detail::lift<detail::formula::Tan>("tan", x);
}

/// The inverse sine. A real result is in [-pi / 2, pi / 2], or NaN for an `x` outside [-1, 1].
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto asin(X x) {
  return detail::lift<detail::formula::Asin>("asin", x);
}

/// The inverse cosine. A real result is in [0, pi], or NaN for an `x` outside [-1, 1].
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto acos(X x) {
  return detail::lift<detail::formula::Acos>("acos", x);
}

/// The inverse tangent. A real result is in [-pi / 2, pi / 2].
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

/// The hyperbolic sine, `(exp(x) - exp(-x)) / 2`.
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto sinh(X x) {
  return detail::lift<detail::formula::Sinh>("sinh", x);
}

/// The hyperbolic cosine, `(exp(x) + exp(-x)) / 2`.
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto cosh(X x) {
  return detail::lift<detail::formula::Cosh>("cosh", x);
}

/// The hyperbolic tangent, `sinh(x) / cosh(x)`. A real result is in [-1, 1].
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto tanh(X x) {
  return detail::lift<detail::formula::Tanh>("tanh", x);
}

/// The inverse hyperbolic sine, `log(x + sqrt(x * x + 1))`.
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto asinh(X x) {
  return detail::lift<detail::formula::Asinh>("asinh", x);
}

/// The inverse hyperbolic cosine. A real `x` below 1 gives NaN.
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto acosh(X x) {
  return detail::lift<detail::formula::Acosh>("acosh", x);
}

/// The inverse hyperbolic tangent. For a real `x`, it is infinite at -1 and 1, and NaN beyond.
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto atanh(X x) {
  return detail::lift<detail::formula::Atanh>("atanh", x);
}

}  // namespace tfdsl
