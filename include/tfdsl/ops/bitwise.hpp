#pragma once

// The operators on bits. For `bool`, `&`, `|`, `^` and `~` are those of logic.

#include <type_traits>

#include "tfdsl/core/elementwise/lift.hpp"
#include "tfdsl/core/operands.hpp"
#include "tfdsl/formula/bits.hpp"

namespace tfdsl {
namespace detail {

using BitTypes = Join<IntegerTypes, TypeList<bool>>;

template <class T, class Logical, class Otherwise>
using ForBool = std::conditional_t<std::is_same_v<T, bool>, Logical, Otherwise>;

}  // namespace detail

/// The bitwise AND of integers, or the logical AND of `bool`s, with broadcasting.
template <Operand A, Operand B, class Rule = detail::Check<detail::BitTypes, A, B>>
auto operator&(A a, B b) {
  using namespace detail;
  return lift<ForBool<DtypeOf<A, B>, formula::And, formula::BitAnd>>("bitwise_and", a, b);
}
template <Operand A, Operand B, class Rule = detail::Check<detail::BitTypes, A, B>>
  requires detail::Broken<Rule>
auto operator&(A, B) = delete;

/// The bitwise OR of integers, or the logical OR of `bool`s, with broadcasting.
template <Operand A, Operand B, class Rule = detail::Check<detail::BitTypes, A, B>>
auto operator|(A a, B b) {
  using namespace detail;
  return lift<ForBool<DtypeOf<A, B>, formula::Or, formula::BitOr>>("bitwise_or", a, b);
}
template <Operand A, Operand B, class Rule = detail::Check<detail::BitTypes, A, B>>
  requires detail::Broken<Rule>
auto operator|(A, B) = delete;

/// The bitwise XOR of integers, or the logical XOR of `bool`s, with broadcasting.
template <Operand A, Operand B, class Rule = detail::Check<detail::BitTypes, A, B>>
auto operator^(A a, B b) {
  using namespace detail;
  return lift<ForBool<DtypeOf<A, B>, formula::NotEqual, formula::BitXor>>("bitwise_xor", a, b);
}
template <Operand A, Operand B, class Rule = detail::Check<detail::BitTypes, A, B>>
  requires detail::Broken<Rule>
auto operator^(A, B) = delete;

/// Flips every bit of an integer, or negates a `bool`.
template <class X>
  requires OneOf<DtypeOf<X>, IntegerTypes, bool>
auto operator~(X x) {
  using namespace detail;
  return lift<ForBool<DtypeOf<X>, formula::Not, formula::BitNot>>("bitwise_not", x);
}

/// Shifts left. A count that is negative, or the width or more, shifts all bits out.
template <Operand A, Operand B, class Rule = detail::Check<IntegerTypes, A, B>>
auto operator<<(A a, B b) {
  return detail::lift<detail::formula::ShiftLeft>("shift_left", a, b);
}
template <Operand A, Operand B, class Rule = detail::Check<IntegerTypes, A, B>>
  requires detail::Broken<Rule>
auto operator<<(A, B) = delete;

/// Shifts right, and a signed number keeps its sign. A count that is negative, or the width or
/// more, shifts all bits out.
template <Operand A, Operand B, class Rule = detail::Check<IntegerTypes, A, B>>
auto operator>>(A a, B b) {
  return detail::lift<detail::formula::ShiftRight>("shift_right", a, b);
}
template <Operand A, Operand B, class Rule = detail::Check<IntegerTypes, A, B>>
  requires detail::Broken<Rule>
auto operator>>(A, B) = delete;

}  // namespace tfdsl
