#pragma once

#include "tfdsl/core/elementwise/lift.hpp"
#include "tfdsl/core/operands.hpp"
#include "tfdsl/formula/special.hpp"

namespace tfdsl {

/// The error function: `2 / sqrt(pi)` times the integral of `exp(-t^2)` from 0 to `x`.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto erf(X x) {
  return detail::lift<detail::formula::Erf>("erf", x);
}

/// `1 - erf(x)`, accurate far to the right.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto erfc(X x) {
  return detail::lift<detail::formula::Erfc>("erfc", x);
}

/// `log(abs(gamma(x)))`.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto lgamma(X x) {
  return detail::lift<detail::formula::LogGamma>("lgamma", x);
}

/// The slope of `lgamma`.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto digamma(X x) {
  return detail::lift<detail::formula::Digamma>("digamma", x);
}

}  // namespace tfdsl
