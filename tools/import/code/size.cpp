#include "code/size.hpp"

#include <iterator>

#include "code/program.hpp"
#include "limits.hpp"

namespace importer {
namespace {

constexpr std::size_t max_terms = 64;
constexpr Index max_coefficient = Index{1} << 62;
/// It follows a comparison of two sizes.
constexpr std::string_view as_number = " ? 1 : 0";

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
  const auto append = [&](const Factors& factors, Index count, const char* sign) {
    Path parts;
    if (count != 1 || factors.empty()) parts.push_back(fmt::to_string(count));
    for (const Factor& factor : factors) {
      parts.push_back(fmt::format("${}", sum.operands.count()));
      sum.operands.push_back(factor.expression);
    }
    sum.text += fmt::format("{}{}", sign, fmt::join(parts, " * "));
  };
  // What is added comes before what is subtracted, and a number last.
  const std::vector terms(terms_.rbegin(), terms_.rend());
  for (const auto& [factors, coefficient] : terms) {
    if (coefficient > 0) append(factors, coefficient, sum.text.empty() ? "" : " + ");
  }
  for (const auto& [factors, coefficient] : terms) {
    if (coefficient < 0) append(factors, -coefficient, sum.text.empty() ? "-" : " - ");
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
      std::ranges::merge(left, right, std::back_inserter(factors));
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
    std::ranges::set_difference(factors, divisors, std::back_inserter(rest));
    if (coefficient % number != 0 || rest.size() + divisors.size() != factors.size()) return {};
    quotient.add(rest, coefficient / number);
  }
  return quotient;
}

Size operator/(const Size& a, const Size& b) {
  if (b == 0) refuse("a size is divided by 0, as when --size leaves an axis with no elements");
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

bool always_differ(const Size& a, const Size& b) {
  if (a == b || numbers_of({a, b})) return a != b;
  return a.terms_.size() == 1 && b.terms_.size() == 1 && a.is_natural() && b.is_natural() &&
         a.terms_.begin()->first == b.terms_.begin()->first;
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
  return unknown_of(fmt::format("$0 < $1{}", as_number), {a, b}, true, Binding::loose);
}

Size is_equal(const Size& a, const Size& b) {
  if (a == b) return 1;
  if (numbers_of({a, b}) || (a - b - 1).is_natural() || (b - a - 1).is_natural()) return 0;
  return unknown_of(fmt::format("$0 == $1{}", as_number), {a, b}, true, Binding::loose);
}

Size chosen(const Size& test, const Size& a, const Size& b) {
  if (test.number() || a == b) return test == 0 ? b : a;
  const bool is_natural = a.is_natural() && b.is_natural();
  if (const Expression* const own = test.unknown();
      own != nullptr && own->text.ends_with(as_number)) {
    const std::string condition = own->text.substr(0, own->text.size() - as_number.size());
    return Size(own->program->add(
        {.kind = Kind::size,
         .text = condition + " ? $2 : $3",
         .operands = own->operands + Expressions{own->program->index(a), own->program->index(b)},
         .binding = Binding::loose,
         .is_natural = is_natural}));
  }
  return unknown_of("$0 != 0 ? $1 : $2", {test, a, b}, is_natural, Binding::loose);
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
