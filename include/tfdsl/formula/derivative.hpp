#pragma once

#include <boost/hana/basic_tuple.hpp>

#include "tfdsl/formula/nodes.hpp"
#include "tfdsl/formula/primitives.hpp"

namespace tfdsl::detail::formula {

/// The change of a formula when its argument `Position` changes by `seed`. `result` is a formula
/// for the value of `node`: the node itself, or an argument that holds it already.
template <int Position, Node X>
auto tangent(const X& /*node*/, const Node auto& /*result*/, const Node auto& seed) {
  if constexpr (std::is_same_v<X, Argument<Position>>) {
    return seed;
  } else {
    return zero;
  }
}

template <int Position, class Function, class... Operands>
  requires((Call<Function, Operands...>::uses & use_of(Position)) != 0 &&
           !Call<Function, Operands...>::is_condition)
auto tangent(const Call<Function, Operands...>& node, const Node auto& result,
             const Node auto& seed) {
  return boost::hana::unpack(node.operands, [&](const Operands&... x) {
    if constexpr (requires { Function::tangent(result, x..., x...); }) {
      return Function::tangent(result, x..., tangent<Position>(x, x, seed)...);
    } else {
      return tangent<Position>(Function::define(x...), result, seed);
    }
  });
}

/// The gradient of a formula of `Count` arguments with respect to one of them, as a formula of two
/// more: `Argument<Count>` is the original's result and `Argument<Count + 1>` that result's
/// gradient. An elementwise Jacobian is diagonal, so pushing the gradient forward pulls it back.
/// A complex gradient follows TensorFlow: it is multiplied by the conjugate of the derivative.
template <int Position, int Count, bool Complex>
auto gradient(const Node auto& node) {
  constexpr Argument<Count> result;
  constexpr Argument<Count + 1> seed;
  if constexpr (Complex && !is_zero<decltype(tangent<Position>(node, result, seed))>) {
    return call<Conjugate>(tangent<Position>(node, result, call<Conjugate>(seed)));
  } else {
    return tangent<Position>(node, result, seed);
  }
}

}  // namespace tfdsl::detail::formula
