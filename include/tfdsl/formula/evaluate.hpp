#pragma once

// The value of a formula on a machine, which says what a value is: one element, a packet, or a step
// of a plan. A machine has `constant(number)` and `apply<Function>(values...)`.

#include <utility>

#include "tfdsl/formula/nodes.hpp"

namespace tfdsl::detail::formula {

/// `arguments(Argument<i>{})` gives the values to work on.
template <class Machine, int Position, class Arguments>
decltype(auto) evaluate(Machine /*machine*/, Argument<Position> argument,
                        const Arguments& arguments) {
  return arguments(argument);
}

template <class Machine, class C, class Arguments>
auto evaluate(Machine machine, const Number<C>& number, const Arguments& /*arguments*/) {
  return machine.constant(number.value);
}

template <class Machine, int Value, class Arguments>
auto evaluate(Machine machine, Whole<Value> /*whole*/, const Arguments& /*arguments*/) {
  return machine.constant(Value);
}

template <class Machine, class Function, class... Operands, class Arguments>
auto evaluate(Machine machine, const Call<Function, Operands...>& call,
              const Arguments& arguments) {
  return boost::hana::unpack(call.operands, [&](const Operands&... operands) {
    return machine.template apply<Function>(evaluate(machine, operands, arguments)...);
  });
}

template <class... Values>
struct BoundArguments {
  boost::hana::basic_tuple<Values...> values;

  template <int Position>
  auto operator()(Argument<Position> /*argument*/) const {
    return boost::hana::at_c<Position>(values);
  }
};

/// Whether `Function` is a formula of other functions, and no primitive.
template <class Function, class... Values>
concept Defined = requires { Function::define(Argument<0 * sizeof(Values)>{}...); };

template <class Function, class Machine, int... Position, class... Values>
auto expand_at(Machine machine, std::integer_sequence<int, Position...> /*all*/,
               const Values&... values) {
  return evaluate(machine, Function::define(Argument<Position>{}...),
                  BoundArguments<Values...>{boost::hana::basic_tuple<Values...>(values...)});
}

/// A defined function of values. It reads each value once, however often it names it.
template <class Function, class Machine, class... Values>
auto expand(Machine machine, const Values&... values) {
  return expand_at<Function>(machine, std::make_integer_sequence<int, sizeof...(Values)>{},
                             values...);
}

}  // namespace tfdsl::detail::formula
