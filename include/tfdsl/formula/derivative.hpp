#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "tfdsl/formula/nodes.hpp"
#include "tfdsl/formula/primitives.hpp"

namespace tfdsl::detail::formula {

template <int Position, Node X, Node Seed>
auto pull_back(const X& node, const Node auto& result, const Seed& seed);

template <bool Chosen>
auto seed_if(const Node auto& seed) {
  if constexpr (Chosen) {
    return seed;
  } else {
    return zero;
  }
}

/// `pull_back`, where a seed that is 0 in some places gives 0 there, whatever the slope.
template <int Position>
auto pull_selected(const Node auto& node, const Node auto& seed) {
  return pull_back<Position>(node, node, seed);
}
template <int Position, class Test, class Seed>
auto pull_selected(const Node auto& node, const Call<Where, Test, Seed, Zero>& seed) {
  using boost::hana::at_c;
  return select(at_c<0>(seed.operands), pull_back<Position>(node, node, at_c<1>(seed.operands)),
                zero);
}

/// The share of a call's gradient that reaches the argument through its operand `Through`. An
/// elementwise Jacobian is diagonal, so a function's tangent is also its pull-back.
template <int Position, class Function, std::size_t Through, std::size_t... Each>
auto pull_through(std::index_sequence<Each...> /*operands*/, const Node auto& result,
                  const Node auto& seed, const Node auto& operand, const Node auto&... x) {
  return pull_selected<Position>(
      operand, Function::tangent(result, x..., seed_if<Each == Through>(seed)...));
}

template <int Position, class Function, std::size_t... Each>
auto pull_operands(std::index_sequence<Each...> each, const Node auto& result,
                   const Node auto& seed, const Node auto&... x) {
  if constexpr (requires { Function::tangent(result, x..., x...); }) {
    return (... + pull_through<Position, Function, Each>(each, result, seed, x, x...));
  } else {
    return pull_back<Position>(Function::define(x...), result, seed);
  }
}

template <int Position, class Function, class... Operands>
auto pull_call(const Call<Function, Operands...>& node, const Node auto& result,
               const Node auto& seed) {
  return boost::hana::unpack(node.operands, [&](const Operands&... x) {
    return pull_operands<Position, Function>(std::index_sequence_for<Operands...>{}, result, seed,
                                             x...);
  });
}

/// The selection comes last, so neither a NaN in the branch not taken nor an infinite slope further
/// out meets a zero.
template <int Position, class Test, class A, class B>
auto pull_call(const Call<Where, Test, A, B>& node, const Node auto& /*result*/,
               const Node auto& seed) {
  return boost::hana::unpack(node.operands, [&](const Test& test, const A& a, const B& b) {
    return select(test, pull_back<Position>(a, a, seed), pull_back<Position>(b, b, seed));
  });
}

/// The gradient of the argument `Position`, if that of `node` is `seed`. `result` is a formula for
/// the value of `node`: the node itself, or an argument that holds it already.
template <int Position, Node X, Node Seed>
auto pull_back(const X& node, const Node auto& result, const Seed& seed) {
  if constexpr ((X::uses & use_of(Position)) == 0 || X::is_condition || is_zero<Seed>) {
    return zero;
  } else if constexpr (std::is_same_v<X, Argument<Position>>) {
    return seed;
  } else {
    return pull_call<Position>(node, result, seed);
  }
}

/// Whether a gradient only moves or negates its seed, and so keeps a 0.
template <class X>
inline constexpr bool is_passed_on = true;
template <class Function, class... Operands>
inline constexpr bool is_passed_on<Call<Function, Operands...>> =
    is_among<Function, Negate, Conjugate> && (is_passed_on<Operands> && ...);
template <class Test, class A, class B>
inline constexpr bool is_passed_on<Call<Where, Test, A, B>> = is_passed_on<A> && is_passed_on<B>;

/// The gradient of a formula of `Count` arguments with respect to one of them, as a formula of two
/// more: `Argument<Count>` is the original's result and `Argument<Count + 1>` that result's
/// gradient. A complex one follows TensorFlow: it is multiplied by the derivative's conjugate.
/// Where the result's gradient is 0, as for a part that is masked out later, so is this one.
template <int Position, int Count, bool Complex>
auto gradient(const Node auto& node) {
  constexpr Argument<Count> result;
  constexpr Argument<Count + 1> seed;
  const auto plain = [&] {
    if constexpr (Complex && !is_zero<decltype(pull_back<Position>(node, result, seed))>) {
      return call<Conjugate>(pull_back<Position>(node, result, call<Conjugate>(seed)));
    } else {
      return pull_back<Position>(node, result, seed);
    }
  }();
  if constexpr (is_passed_on<std::remove_const_t<decltype(plain)>>) {
    return plain;
  } else {
    return unless_zero(seed, plain);
  }
}

}  // namespace tfdsl::detail::formula
