#include "code/size.hpp"

#include <iterator>

#include "code/program.hpp"
#include "limits.hpp"

namespace importer {
namespace {

constexpr std::size_t max_terms = 64;
constexpr Index max_coefficient = Index{1} << 62;

/// A function of sizes, of which at least one is no number.
Size unknown_of(std::string_view text, const Dims& operands, bool is_natural, Binding binding) {
  const auto known = std::ranges::find_if(operands, [](const Size& own) { return !own.number(); });
  Program& program = *known->expression()->program;
  return Size(
      program.add({.kind = Kind::size,
                   .text = std::string(text),
                   .operands = operands.map([&](const Size& own) { return program.index(own); }),
                   .binding = binding,
                   .is_natural = is_natural}));
}

}  // namespace

Size::Size(Index number) {
  if (number != 0) terms_[{}] = number;
}

Size::Size(Expression* unknown) { terms_[{{unknown->id, unknown}}] = 1; }

std::optional<Index> Size::number() const {
  if (terms_.empty()) return 0;
  if (terms_.rbegin()->first.empty()) return terms_.begin()->second;
  return std::nullopt;
}

Expression* Size::unknown() const {
  if (terms_.size() != 1) return nullptr;
  const auto& [factors, coefficient] = *terms_.begin();
  return factors.size() == 1 && coefficient == 1 ? factors[0].expression : nullptr;
}

std::string_view Size::name() const {
  return unknown() != nullptr ? std::string_view(unknown()->dimension) : "";
}

bool Size::is_natural() const {
  return std::ranges::all_of(terms_, [](const auto& term) {
    return term.second > 0 && std::ranges::all_of(term.first, [](const Factor& factor) {
             return factor.expression->is_natural;
           });
  });
}

bool Size::is_later_than(Index id) const {
  return std::ranges::any_of(
      terms_, [&](const auto& term) { return !term.first.empty() && term.first.back().id > id; });
}

Expression* Size::expression() const {
  if (unknown() != nullptr) return unknown();
  Expression sum{.kind = Kind::size,
                 .binding = terms_.size() > 1 ? Binding::sum : Binding::product};
  // What is added comes before what is subtracted, and a number last.
  for (const bool is_added : {true, false}) {
    for (auto term = terms_.rbegin(); term != terms_.rend(); ++term) {
      const auto& [factors, coefficient] = *term;
      if (is_added != (coefficient > 0)) continue;
      Path parts;
      if (std::abs(coefficient) != 1 || factors.empty()) {
        parts.push_back(fmt::to_string(std::abs(coefficient)));
      }
      for (const Factor& factor : factors) {
        parts.push_back(fmt::format("${}", sum.operands.count()));
        sum.operands.push_back(factor.expression);
      }
      if (!sum.text.empty()) sum.text += is_added ? " + " : " - ";
      if (sum.text.empty() && !is_added) sum.text = "-";
      sum.text += fmt::format("{}", fmt::join(parts, " * "));
    }
  }
  return sum.operands[0]->program->add(sum);
}

void Size::add(const Factors& factors, Index coefficient) {
  Index& own = terms_[factors];
  if (__builtin_add_overflow(own, coefficient, &own) || own < -max_coefficient ||
      own > max_coefficient) {
    refuse("a size is past 2^62");
  }
  if (own == 0) terms_.erase(factors);
  if (terms_.size() > max_terms || factors.size() > max_terms) {
    refuse("the formula of a size is past the limit of {} terms", max_terms);
  }
}

Size operator+(Size a, const Size& b) {
  for (const auto& [factors, coefficient] : b.terms_) a.add(factors, coefficient);
  return a;
}

Size operator*(const Size& a, const Size& b) {
  Size product;
  for (const auto& [left, times] : a.terms_) {
    for (const auto& [right, by] : b.terms_) {
      Size::Factors factors;
      std::merge(left.begin(), left.end(), right.begin(), right.end(), std::back_inserter(factors));
      Index coefficient = 0;
      if (__builtin_mul_overflow(times, by, &coefficient)) refuse("a size is past 2^62");
      product.add(factors, coefficient);
    }
  }
  return product;
}

std::optional<Size> Size::over(const Factors& divisors, Index number) const {
  Size quotient;
  for (const auto& [factors, coefficient] : terms_) {
    Factors rest;
    std::set_difference(factors.begin(), factors.end(), divisors.begin(), divisors.end(),
                        std::back_inserter(rest));
    if (coefficient % number != 0 || rest.size() + divisors.size() != factors.size()) return {};
    quotient.add(rest, coefficient / number);
  }
  return quotient;
}

Size operator/(const Size& a, const Size& b) {
  if (b == 0) refuse("a size is divided by 0");
  if (b == -1) return a * -1;
  if (const auto both = numbers_of({a, b})) return (*both)[0] / (*both)[1];
  // The quotient by one term, if it also holds for the whole divisor.
  const auto& [divisors, number] = *b.terms_.rbegin();
  Size candidate;
  for (const auto& [factors, coefficient] : a.terms_) {
    Size term;
    term.add(factors, coefficient);
    candidate = candidate + term.over(divisors, number).value_or(0);
  }
  if (candidate * b == a) return candidate;
  const bool is_natural = a.is_natural() && b.is_natural();
  return b.number() ? unknown_of("$0 / $1", {a, b}, is_natural, Binding::quotient)
                    : unknown_of("imported::quotient($0, $1)", {a, b}, is_natural, Binding::call);
}

Size lesser(const Size& a, const Size& b) {
  if (const auto test = is_less(a, b).number()) return *test != 0 ? a : b;
  if ((b - a).is_natural()) return a;
  return unknown_of("std::min<Index>($0, $1)", {a, b}, a.is_natural() && b.is_natural(),
                    Binding::call);
}

Size greater(const Size& a, const Size& b) {
  if (const auto test = is_less(a, b).number()) return *test != 0 ? b : a;
  if ((b - a).is_natural()) return b;
  return unknown_of("std::max<Index>($0, $1)", {a, b}, a.is_natural() || b.is_natural(),
                    Binding::call);
}

Size is_less(const Size& a, const Size& b) {
  if (const auto both = numbers_of({a, b})) return (*both)[0] < (*both)[1] ? 1 : 0;
  if ((a - b).is_natural()) return 0;
  if ((b - a - 1).is_natural()) return 1;
  return unknown_of("$0 < $1 ? 1 : 0", {a, b}, true, Binding::loose);
}

Size is_equal(const Size& a, const Size& b) {
  if (a == b) return 1;
  if (numbers_of({a, b}) || (a - b - 1).is_natural() || (b - a - 1).is_natural()) return 0;
  return unknown_of("$0 == $1 ? 1 : 0", {a, b}, true, Binding::loose);
}

Size chosen(const Size& test, const Size& a, const Size& b) {
  if (test.number() || a == b) return test == 0 ? b : a;
  return unknown_of("$0 != 0 ? $1 : $2", {test, a, b}, a.is_natural() && b.is_natural(),
                    Binding::loose);
}

Size product_of(const Dims& dims) {
  Size product = 1;
  for (const Size& size : dims) product = product * size;
  return product;
}

Dims dims_of(const Ints& numbers) { return {numbers.begin(), numbers.end()}; }

std::optional<Ints> numbers_of(const Dims& dims) {
  Ints numbers;
  for (const Size& size : dims) {
    const auto number = size.number();
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

std::string dimension_of(const Size& size) {
  if (const auto number = size.number()) return fmt::to_string(*number);
  return std::string(size.name().empty() ? "dynamic" : size.name());
}

std::string shape_of(const Dims& dims) {
  return fmt::format("Shape<{}>", listed(dims.map(dimension_of)));
}

}  // namespace importer
