#pragma once

#include <map>
#include <optional>
#include <vector>

#include "basics.hpp"

namespace importer {

struct Expression;

/// An integer as the importer knows it: a polynomial of expressions that the generated code
/// computes, such as `x.dim(0)`. Two that are equal here are equal for every input.
class Size {
 public:
  Size(Index number = 0);
  explicit Size(Expression* unknown);

  [[nodiscard]] std::optional<Index> number() const;
  /// The expression that is all of it, or null.
  [[nodiscard]] Expression* unknown() const;
  /// The name that it has as a dimension, if it has one.
  [[nodiscard]] std::string_view name() const;
  /// Whether it is known not to be negative.
  [[nodiscard]] bool is_natural() const;
  /// Whether it stands on an expression that was made after this one.
  [[nodiscard]] bool is_later_than(Index id) const;
  /// It must not be a number.
  [[nodiscard]] Expression* expression() const;

  friend bool operator==(const Size&, const Size&) = default;
  friend Size operator+(Size a, const Size& b);
  friend Size operator*(const Size& a, const Size& b);
  friend Size operator-(const Size& a, const Size& b) { return a + b * -1; }
  /// It truncates, as in C++ and ONNX.
  friend Size operator/(const Size& a, const Size& b);
  /// Whether they are two numbers, or two multiples of one product of sizes, and not the same.
  friend bool always_differ(const Size& a, const Size& b);

 private:
  struct Factor {
    Index id;
    Expression* expression;
    friend auto operator<=>(const Factor&, const Factor&) = default;
  };
  using Factors = std::vector<Factor>;

  void add(const Factors& factors, Index coefficient);
  [[nodiscard]] std::optional<Size> over(const Factors& divisors, Index number) const;

  /// No coefficient is 0.
  std::map<Factors, Index> terms_;
};

using Dims = Sequence<Size>;

Size lesser(const Size& a, const Size& b);
Size greater(const Size& a, const Size& b);
/// These give 1 or 0.
Size is_less(const Size& a, const Size& b);
Size is_equal(const Size& a, const Size& b);
/// `a` where `test` is 1, and `b` where it is 0.
Size chosen(const Size& test, const Size& a, const Size& b);

Size product_of(const Dims& dims);
Dims dims_of(const Ints& numbers);
std::optional<Ints> numbers_of(const Dims& dims);

/// Its dimension in a type: a number, a name or `dynamic`.
std::string dimension_of(const Size& size);
std::string shape_of(const Dims& dims);

}  // namespace importer
