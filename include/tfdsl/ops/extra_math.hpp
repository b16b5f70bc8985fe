#pragma once

// The elementwise functions of real numbers that <tfdsl/array.hpp> adds.

#include "tfdsl/core/elementwise/lift.hpp"
#include "tfdsl/core/operands.hpp"
#include "tfdsl/formula/extra_math.hpp"

namespace tfdsl {

/// Exact at powers of 2.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto log2(X x) {
  return detail::lift<detail::formula::LogInBase<2>>("log2", x);
}

/// Exact at powers of 10.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto log10(X x) {
  return detail::lift<detail::formula::LogInBase<10>>("log10", x);
}

/// The inverse of `erf`: infinite at -1 and 1, and NaN beyond.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto erfinv(X x) {
  return detail::lift<detail::formula::InverseErf>("erfinv", x);
}

/// Rounds toward zero.
template <class X>
  requires OneOf<DtypeOf<X>, RealTypes>
auto trunc(X x) {
  return detail::lift<detail::formula::Truncate>("trunc", x);
}

/// True for negative numbers and -0, and false for NaN.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto sign_bit(X x) {
  return detail::lift<detail::formula::SignBit>("sign_bit", x);
}

/// `abs(size)`, negated where `sign_bit(sign)`.
template <Operand A, Operand B, class Rule = detail::Check<FloatTypes, A, B>>
  requires detail::NoneBroken<Rule>
auto copysign(A size, B sign) {
  return detail::lift<detail::formula::CopySign>("copysign", size, sign);
}

/// `sqrt(a * a + b * b)`, without overflow. Both slopes are 0 at the origin.
template <Operand A, Operand B, class Rule = detail::Check<FloatTypes, A, B>>
  requires detail::NoneBroken<Rule>
auto hypot(A a, B b) {
  return detail::lift<detail::formula::Hypot>("hypot", a, b);
}

/// `log(exp(a) + exp(b))`, without overflow. An operand of -inf gets no gradient.
template <Operand A, Operand B, class Rule = detail::Check<FloatTypes, A, B>>
  requires detail::NoneBroken<Rule>
auto logaddexp(A a, B b) {
  return detail::lift<detail::formula::LogAddExp>("logaddexp", a, b);
}

}  // namespace tfdsl
