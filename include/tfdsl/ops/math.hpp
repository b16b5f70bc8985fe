#pragma once

// Magnitudes, powers and logarithms.

#include <type_traits>
#include <utility>

#include "tfdsl/core/elementwise/lift.hpp"
#include "tfdsl/core/operands.hpp"
#include "tfdsl/formula/complex_parts.hpp"
#include "tfdsl/formula/powers.hpp"
#include "tfdsl/formula/rounding.hpp"
#include "tfdsl/ops/cast.hpp"

namespace tfdsl {
namespace detail {

template <class T, class Complex, class Otherwise>
using ForComplex = std::conditional_t<is_complex<T>, Complex, Otherwise>;

/// Inside `fuse`, which computes in one dtype, a real value stays complex.
template <class X>
auto as_real(X x) {
  if constexpr (is_tensor<X>) {
    return cast<Real<DtypeOf<X>>>(std::move(x));
  } else {
    return x;
  }
}

}  // namespace detail

/// The slope at 0 is 0. A complex tensor gives a real one.
template <class X>
  requires OneOf<DtypeOf<X>, SignedTypes>
auto abs(X x) {
  if constexpr (detail::is_complex<DtypeOf<X>>) {
    return detail::as_real(detail::lift<detail::formula::Modulus>("abs", x));
  } else {
    return detail::lift<detail::formula::Abs>("abs", x);
  }
}

/// `x / abs(x)`, and 0 at 0.
template <class X>
  requires OneOf<DtypeOf<X>, SignedTypes>
auto sign(X x) {
  return detail::lift<
      detail::ForComplex<DtypeOf<X>, detail::formula::Direction, detail::formula::Sign>>("sign", x);
}

/// `x * x` for each element. For a complex number, that is not the squared magnitude.
template <class X>
  requires OneOf<DtypeOf<X>, NumberTypes>
auto square(X x) {
  return detail::lift<detail::formula::Square>("square", x);
}

/// `1 / x` for each element.
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto reciprocal(X x) {
  return detail::lift<detail::formula::Reciprocal>("reciprocal", x);
}

/// The square root of each element. A negative real number gives NaN.
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto sqrt(X x) {
  return detail::lift<detail::formula::Sqrt>("sqrt", x);
}

/// `1 / sqrt(x)`.
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto rsqrt(X x) {
  return detail::lift<detail::formula::Rsqrt>("rsqrt", x);
}

/// `e` to the power of each element. A real result that would be subnormal is 0.
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto exp(X x) {
  return detail::lift<detail::formula::Exp>("exp", x);
}

/// `exp(x) - 1`, accurate near 0.
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto expm1(X x) {
  return detail::lift<detail::formula::Expm1>("expm1", x);
}

/// The natural logarithm of each element. A real 0 gives -inf, and a negative real number NaN.
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto log(X x) {
  return detail::lift<detail::formula::Log>("log", x);
}

/// `log(1 + x)`, accurate near 0.
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto log1p(X x) {
  return detail::lift<detail::formula::Log1p>("log1p", x);
}

/// Where a real base is not positive, the exponent gets no gradient. A negative integer exponent is
/// a `ValueError`.
template <Operand A, Operand B, class Rule = detail::Check<NumberTypes, A, B>>
  requires detail::NoneBroken<Rule>
auto pow(A base, B exponent) {
  return detail::lift<detail::formula::Pow>("pow", base, exponent);
}

/// `abs(a - b)` squared.
template <Operand A, Operand B, class Rule = detail::Check<NumberTypes, A, B>>
  requires detail::NoneBroken<Rule>
auto squared_difference(A a, B b) {
  using Function = detail::ForComplex<DtypeOf<A, B>, detail::formula::SquaredDistance,
                                      detail::formula::SquaredDifference>;
  return detail::lift<Function>("squared_difference", a, b);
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

/// `maximum(minimum(x, high), low)`, so at a bound the gradient goes to `x`. The two parts of a
/// complex number are clipped apart.
template <Operand X, Operand Low, Operand High,
          class Rule = detail::Check<NumberTypes, X, Low, High>>
  requires detail::NoneBroken<Rule>
auto clip_by_value(X x, Low low, High high) {
  using Function =
      detail::ForComplex<DtypeOf<X, Low, High>, detail::formula::ClipParts, detail::formula::Clip>;
  return detail::lift<Function>("clip_by_value", x, low, high);
}

}  // namespace tfdsl
