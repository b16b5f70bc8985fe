#pragma once

// ONNX's If, Loop and Scan. Each reads its condition on the CPU.

#include <concepts>
#include <cstddef>
#include <tuple>
#include <utility>
#include <vector>

#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/naming.hpp"

namespace tfdsl {
namespace detail {

/// Along a first axis, of which no turn leaves a size of 0.
template <class T, class S, class Device>
auto collected(const std::vector<Tensor<T, S, Device>>& turns) {
  using All = Tensor<T, Splice<S, 0, 0, Shape<dynamic>>, Device>;
  return turns.empty() ? All() : All(stack<0>(turns));
}

}  // namespace detail

namespace imported {

/// The tuple that one of the two functions gives, as a tuple of `Results`.
template <TypedTensor... Results, std::invocable IfTrue, std::invocable IfFalse>
std::tuple<Results...> branch(bool test, const IfTrue& if_true, const IfFalse& if_false) {
  const auto as_results = [](const auto&... each) {
    return std::tuple<Results...>(with_shape<typename Results::shape_type>(each)...);
  };
  return test ? std::apply(as_results, if_true()) : std::apply(as_results, if_false());
}

/// Calls `body(turn, state...)` up to `count` times, for as long as the loop goes on. The body
/// gives a tuple: whether to go on, the next state, and then tensors to collect. The result is a
/// tuple of the last state, and then of the collected tensors, each stacked along a new first axis.
template <class Body, TypedTensor... State>
  requires std::invocable<const Body&, Index, const State&...>
auto loop(Index count, bool goes_on, const Body& body, State... state) {
  using Turn = std::invoke_result_t<const Body&, Index, const State&...>;
  constexpr std::size_t first = 1 + sizeof...(State);
  return [&]<std::size_t... Carried, std::size_t... Kept>(std::index_sequence<Carried...>,
                                                          std::index_sequence<Kept...>) {
    [[maybe_unused]] std::tuple<std::vector<std::tuple_element_t<first + Kept, Turn>>...> kept;
    for (Index turn = 0; goes_on && turn < count; ++turn) {
      Turn next = body(turn, state...);
      goes_on = std::get<0>(next).item();
      ((state = std::move(std::get<1 + Carried>(next))), ...);
      (std::get<Kept>(kept).push_back(std::move(std::get<first + Kept>(next))), ...);
    }
    return std::make_tuple(std::move(state)..., detail::collected(std::get<Kept>(kept))...);
  }(std::index_sequence_for<State...>{},
         std::make_index_sequence<std::tuple_size_v<Turn> - first>{});
}

}  // namespace imported
}  // namespace tfdsl
