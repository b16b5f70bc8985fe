#pragma once

// Formulas as CUDA statements.

#include <fmt/format.h>

#include <cstring>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "tfdsl/backend/api/terms.hpp"
#include "tfdsl/backend/cuda/kernels/functions.hpp"

namespace tfdsl::detail::gpu {

struct Texts;
using Formulas = FormulaTerms<Texts>;

/// A primitive has an expression, and any other function a definition.
struct FunctionText {
  const char* expression;
  void (*define)(Formulas& definition);
};

struct Texts {
  template <class Function, int Count>
  static const void* of() {
    static constexpr FunctionText text =
        text_of<Function>(std::make_integer_sequence<int, Count>{});
    return &text;
  }

 private:
  template <class Function, int... Position>
  static void define(Formulas& definition) {
    static const auto formula = Function::define(formula::Argument<Position>{}...);
    definition.add_formula(formula);
  }

  template <class Function, int... Position>
  static constexpr FunctionText text_of(std::integer_sequence<int, Position...> /*all*/) {
    if constexpr (requires { Function::define(formula::Argument<Position>{}...); }) {
      return {nullptr, define<Function, Position...>};
    } else {
      return {expression(Function{}), nullptr};
    }
  }
};

/// Gives each distinct value a variable. The numbers of the formulas are read from `part.number0`
/// and so on, so that a new value needs no new kernel. Those of a definition are constants.
class Printer {
 public:
  using Names = std::vector<std::string>;

  /// The variable of each formula, given an expression for each argument.
  Names print(const Formulas& formulas, const Names& arguments, bool is_definition = false) {
    Names stack;
    for (const Term& term : formulas.terms) {
      if (term.kind == Term::Kind::argument) {
        const std::string& argument = arguments[static_cast<std::size_t>(term.value)];
        stack.push_back(is_definition ? argument : variable(argument));
      } else if (term.kind == Term::Kind::whole) {
        stack.push_back(variable(fmt::format("C({})", term.value)));
      } else if (term.kind == Term::Kind::number) {
        stack.push_back(variable(fmt::format("convert<C>({})", number(term, is_definition))));
      } else {
        Names operands(stack.end() - term.value, stack.end());
        stack.resize(stack.size() - operands.size());
        stack.push_back(call(*static_cast<const FunctionText*>(term.address), std::move(operands)));
      }
    }
    return stack;
  }

  [[nodiscard]] const std::string& statements() const { return statements_; }

 private:
  std::string number(const Term& term, bool is_constant) {
    if (!is_constant) return fmt::format("part.number{}", numbers_++);
    return fmt::format("{:a}", *static_cast<const double*>(term.address));
  }

  std::string call(const FunctionText& function, Names operands) {
    if (function.define != nullptr) {
      Formulas definition;
      function.define(definition);
      return print(definition, operands, true).front();
    }
    operands.resize(3);
    return variable(
        fmt::format(fmt::runtime(function.expression), operands[0], operands[1], operands[2]));
  }

  std::string variable(const std::string& value) {
    const auto [entry, is_new] = known_.try_emplace(value, fmt::format("v{}", known_.size()));
    if (is_new) statements_ += fmt::format("    const auto {} = {};\n", entry->second, value);
    return entry->second;
  }

  std::map<std::string, std::string> known_;
  std::string statements_;
  int numbers_ = 0;
};

/// Source for `Result apply(C a, C b)`, which is `Function` of the two.
template <class Function>
std::string print_binary() {
  Formulas formula;
  formula.add_formula(formula::call<Function>(formula::Argument<0>{}, formula::Argument<1>{}));
  Printer printer;
  const std::string result = printer.print(formula, {"a", "b"}).front();
  return fmt::format("auto apply(C a, C b) {{\n{}    return {};\n}}\n", printer.statements(),
                     result);
}

/// Source for `void name(C x0, ..., C& y0, ...)`. `make(x...)` gives a tuple with the formula of
/// each result, and holds no number.
template <int Count, class Make>
std::string print_function(const char* name, const Make& make) {
  Formulas formulas;
  Printer::Names arguments;
  [&]<int... Position>(std::integer_sequence<int, Position...> /*all*/) {
    std::apply([&](const auto&... each) { (formulas.add_formula(each), ...); },
               make(formula::Argument<Position>{}...));
    arguments = {fmt::format("x{}", Position)...};
  }(std::make_integer_sequence<int, Count>{});
  Printer printer;
  std::string parameters;
  std::string assignments;
  for (const std::string& argument : arguments) parameters += fmt::format("C {}, ", argument);
  for (int i = 0; const std::string& result : printer.print(formulas, arguments)) {
    parameters += fmt::format("{}C& y{}", i > 0 ? ", " : "", i);
    assignments += fmt::format("    y{} = {};\n", i++, result);
  }
  return fmt::format("void {}({}) {{\n{}{}}}\n", name, parameters, printer.statements(),
                     assignments);
}

}  // namespace tfdsl::detail::gpu
