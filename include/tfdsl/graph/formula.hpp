#pragma once

// The formulas of an elementwise op, with their numbers.

#include <cstddef>
#include <string>
#include <vector>

#include "tfdsl/core/any_tensor.hpp"
#include "tfdsl/core/tape/op_attributes.hpp"

namespace tfdsl::detail::graph {

/// A term that is a number, as a scalar. It has no buffer for a handle or a variant.
inline Array scalar_of(const Term& term) {
  if (term.dtype == DataType::resource || term.dtype == DataType::variant) return {};
  return visit<ValueTypes>(
      [&]<class T>(std::type_identity<T>) -> Array {
        auto scalar = Value<T, Cpu>::make("graph", {});
        *scalar.writable() = *static_cast<const T*>(term.address);
        return scalar;
      },
      term.dtype);
}

struct Formula {
  /// As a `Term`. The operands of a call come before it.
  struct Step {
    Term::Kind kind;
    int value;
    const void* function = nullptr;
    Array number = {};
  };

  /// That in which it is computed.
  DataType dtype = DataType::invalid;
  std::vector<Step> steps;

  explicit Formula(const op::Formula& told) : dtype(told.dtype) {
    for (const Term& term : told.terms) {
      Step& step = steps.emplace_back(Step{term.kind, term.value});
      if (term.kind == Term::Kind::call) step.function = term.address;
      if (term.kind == Term::Kind::number) step.number = scalar_of(term);
    }
  }

  /// What `Function::define` makes of that many arguments.
  template <class Function, int... Position>
  static Formula defining(DataType dtype) {
    const auto body = Function::define(formula::Argument<Position>{}...);
    op::Formula told;
    told.dtype = dtype;
    told.add_formula(body);
    return Formula(told);
  }

  /// One `X` for each output, from `number(position of the step)` for each number, whole or not,
  /// and `call(function, operands)`.
  template <class X>
  [[nodiscard]] std::vector<X> evaluate(const std::vector<X>& arguments, const auto& number,
                                        const auto& call) const {
    std::vector<X> stack;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const Step& step = steps[i];
      if (step.kind != Term::Kind::call) {
        stack.push_back(step.kind == Term::Kind::argument
                            ? arguments[static_cast<std::size_t>(step.value)]
                            : number(i));
        continue;
      }
      const std::vector<X> operands(stack.end() - step.value, stack.end());
      stack.resize(stack.size() - operands.size());
      stack.push_back(call(step.function, operands));
    }
    return stack;
  }
};

/// What stands for a function among the steps.
template <class Function>
inline constexpr const void* id = &identity_of<Function>;

}  // namespace tfdsl::detail::graph
