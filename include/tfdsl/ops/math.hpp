#pragma once

#include "tfdsl/core/lift.hpp"
#include "tfdsl/core/operands.hpp"

namespace tfdsl {

/// The slope at 0 is 0.
template <class X>
  requires OneOf<DtypeOf<X>, SignedRealTypes>
auto abs(X x) {
  return detail::lift<detail::formula::Abs>("abs", x);
}

template <class X>
  requires OneOf<DtypeOf<X>, NumberTypes>
auto square(X x) {
  return detail::lift<detail::formula::Square>("square", x);
}

/// `maximum(x, 0)`, with slope 0 at 0.
template <class X>
  requires OneOf<DtypeOf<X>, RealTypes>
auto relu(X x) {
  return detail::lift<detail::formula::Relu>("relu", x);
}

template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto sqrt(X x) {
  return detail::lift<detail::formula::Sqrt>("sqrt", x);
}

template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto exp(X x) {
  return detail::lift<detail::formula::Exp>("exp", x);
}

template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto log(X x) {
  return detail::lift<detail::formula::Log>("log", x);
}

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
auto tanh(X x) {
  return detail::lift<detail::formula::Tanh>("tanh", x);
}

template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto sigmoid(X x) {
  return detail::lift<detail::formula::Sigmoid>("sigmoid", x);
}

/// Where a real base is not positive, the exponent gets no gradient.
template <Operand A, Operand B, class Rule = detail::Check<FractionalTypes, A, B>>
  requires detail::NoneBroken<Rule>
auto pow(A a, B b) {
  return detail::lift<detail::formula::Pow>("pow", a, b);
}

/// NaN if either is. A tie gives the whole gradient to `a`.
template <Operand A, Operand B, class Rule = detail::Check<RealTypes, A, B>>
  requires detail::NoneBroken<Rule>
auto maximum(A a, B b) {
  return detail::lift<detail::formula::Maximum>("maximum", a, b);
}

/// NaN if either is. A tie gives the whole gradient to `a`.
template <Operand A, Operand B, class Rule = detail::Check<RealTypes, A, B>>
  requires detail::NoneBroken<Rule>
auto minimum(A a, B b) {
  return detail::lift<detail::formula::Minimum>("minimum", a, b);
}

}  // namespace tfdsl
