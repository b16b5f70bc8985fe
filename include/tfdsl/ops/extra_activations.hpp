#pragma once

// The activations that <tfdsl/array.hpp> adds, as PyTorch defines them.

#include "tfdsl/core/elementwise/lift.hpp"
#include "tfdsl/core/operands.hpp"
#include "tfdsl/formula/activations.hpp"

namespace tfdsl {

/// `relu6(x + 3) / 6`.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto hard_sigmoid(X x) {
  return detail::lift<detail::formula::HardSigmoid>("hard_sigmoid", x);
}

/// `x * hard_sigmoid(x)`.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto hard_swish(X x) {
  return detail::lift<detail::formula::HardSwish>("hard_swish", x);
}

/// `x * tanh(softplus(x))`.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto mish(X x) {
  return detail::lift<detail::formula::Mish>("mish", x);
}

/// `leaky_relu` with a tensor of slopes, which broadcasts and gets a gradient.
template <Operand X, Operand Slope, class Rule = detail::Check<FloatTypes, X, Slope>>
  requires detail::NoneBroken<Rule>
auto prelu(X x, Slope slope) {
  return detail::lift<detail::formula::LeakyRelu>("prelu", x, slope);
}

}  // namespace tfdsl
