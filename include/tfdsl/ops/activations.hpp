#pragma once

// NaN passes through all of them.

#include "tfdsl/core/elementwise/lift.hpp"
#include "tfdsl/core/operands.hpp"
#include "tfdsl/formula/activations.hpp"

namespace tfdsl {

/// `maximum(x, 0)`, with slope 0 at 0.
template <class X>
  requires OneOf<DtypeOf<X>, RealTypes>
auto relu(X x) {
  return detail::lift<detail::formula::Relu>("relu", x);
}

/// `x` clipped to [0, 6], with slope 0 at both ends.
template <class X>
  requires OneOf<DtypeOf<X>, RealTypes>
auto relu6(X x) {
  return detail::lift<detail::formula::Relu6>("relu6", x);
}

/// `slope * x` up to and at 0, and then `x`.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto leaky_relu(X x, double slope = 0.2) {
  return detail::lift<detail::formula::LeakyRelu>("leaky_relu", x, slope);
}

/// `expm1(x)` below 0, and then `x`.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto elu(X x) {
  return detail::lift<detail::formula::Elu>("elu", x);
}

/// `1.7581 * expm1(x)` below 0, and then `1.0507 * x`.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto selu(X x) {
  return detail::lift<detail::formula::Selu>("selu", x);
}

/// The logistic function, `1 / (1 + exp(-x))`.
template <class X>
  requires OneOf<DtypeOf<X>, FractionalTypes>
auto sigmoid(X x) {
  return detail::lift<detail::formula::Sigmoid>("sigmoid", x);
}

// [op-function]
/// `log(1 + exp(x))`, without overflow.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto softplus(X x) {
  return detail::lift<detail::formula::Softplus>("softplus", x);
}
// [/op-function]

/// `x * sigmoid(x)`, also called swish.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto silu(X x) {
  return detail::lift<detail::formula::Silu>("silu", x);
}

/// `x * (1 + erf(x / sqrt(2))) / 2`.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto gelu(X x) {
  return detail::lift<detail::formula::Gelu>("gelu", x);
}

/// The approximation of `gelu` by `tanh` that GPT-2 uses.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto gelu_tanh(X x) {
  return detail::lift<detail::formula::GeluTanh>("gelu_tanh", x);
}

}  // namespace tfdsl
