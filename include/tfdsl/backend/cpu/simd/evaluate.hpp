#pragma once

#include <cstddef>
#include <utility>

#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/simd/packet_math.hpp"
#include "tfdsl/formula/nodes.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

/// The value of a formula in the type `C`. `arguments(Argument<i>{})` gives the lanes to work on.
template <class C, int Position, class Arguments>
decltype(auto) evaluate(formula::Argument<Position> argument, const Arguments& arguments) {
  return arguments(argument);
}

template <class C, class Number, class Arguments>
auto evaluate(const formula::Number<Number>& number, const Arguments& /*arguments*/) {
  return splat(convert<C>(number.value));
}

template <class C, int Value, class Arguments>
auto evaluate(formula::Whole<Value> /*whole*/, const Arguments& /*arguments*/) {
  return splat(static_cast<C>(Value));
}

template <class C, class Function, class... Operands, class Arguments>
auto evaluate(const formula::Call<Function, Operands...>& call, const Arguments& arguments);

template <class... Values>
struct BoundArguments {
  boost::hana::basic_tuple<Values...> values;

  template <int Position>
  auto operator()(formula::Argument<Position> /*argument*/) const {
    return boost::hana::at_c<Position>(values);
  }
};

template <class C, class Function, int... Position, class... Values>
auto apply_at(std::integer_sequence<int, Position...> /*all*/, const Values&... values) {
  if constexpr (requires { Function::define(formula::Argument<Position>{}...); }) {
    return evaluate<C>(Function::define(formula::Argument<Position>{}...),
                       BoundArguments<Values...>{boost::hana::basic_tuple<Values...>(values...)});
  } else {
    return compute(Function{}, values...);
  }
}

/// `Function` of values. A defined function reads each value once, however often it names it.
template <class C, class Function, class... Values>
auto apply_function(const Values&... values) {
  return apply_at<C, Function>(std::make_integer_sequence<int, sizeof...(Values)>{}, values...);
}

template <class C, class Function, class... Operands, class Arguments>
auto evaluate(const formula::Call<Function, Operands...>& call, const Arguments& arguments) {
  return boost::hana::unpack(call.operands, [&](const Operands&... operands) {
    return apply_function<C, Function>(evaluate<C>(operands, arguments)...);
  });
}

/// `Function`, which holds no number, folded over the lanes of `x`.
template <class T, class Function>
T fold_lanes(const Lanes<T>& x) {
  T lanes[lane_count<T>];
  store(lanes, x);
#pragma GCC unroll 4
  for (int half = lane_count<T> / 2; half > 0; half /= 2) {
#pragma GCC unroll 8
    for (int lane = 0; lane < half; ++lane) {
      lanes[lane] = apply_function<T, Function>(lanes[lane], lanes[lane + half]);
    }
  }
  return lanes[0];
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET
