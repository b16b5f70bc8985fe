#pragma once

// Comparisons give `bool` tensors, which `where` selects by.

#include <type_traits>

#include "tfdsl/core/elementwise/lift.hpp"
#include "tfdsl/core/operands.hpp"

namespace tfdsl {

/// A `bool` tensor that is true where the elements are equal, with broadcasting. For one answer
/// about whole tensors, write `reduce_all(a == b).item()`.
template <Operand A, Operand B, class Rule = detail::Check<ValueTypes, A, B>>
auto operator==(A a, B b) {
  return detail::lift<detail::formula::Equal>("equal", a, b);
}
template <Operand A, Operand B, class Rule = detail::Check<ValueTypes, A, B>>
  requires detail::Broken<Rule>
auto operator==(A, B) = delete;

/// A `bool` tensor that is true where the elements differ or either is NaN, with broadcasting.
template <Operand A, Operand B, class Rule = detail::Check<ValueTypes, A, B>>
auto operator!=(A a, B b) {
  return detail::lift<detail::formula::NotEqual>("not_equal", a, b);
}
template <Operand A, Operand B, class Rule = detail::Check<ValueTypes, A, B>>
  requires detail::Broken<Rule>
auto operator!=(A, B) = delete;

/// A `bool` tensor that is true where `a` is less than `b`, with broadcasting. NaN gives false.
template <Operand A, Operand B, class Rule = detail::Check<RealTypes, A, B>>
auto operator<(A a, B b) {
  return detail::lift<detail::formula::Less>("less", a, b);
}
template <Operand A, Operand B, class Rule = detail::Check<RealTypes, A, B>>
  requires detail::Broken<Rule>
auto operator<(A, B) = delete;

/// A `bool` tensor that is true where `a` is at most `b`, with broadcasting. NaN gives false.
template <Operand A, Operand B, class Rule = detail::Check<RealTypes, A, B>>
auto operator<=(A a, B b) {
  return detail::lift<detail::formula::LessEqual>("less_equal", a, b);
}
template <Operand A, Operand B, class Rule = detail::Check<RealTypes, A, B>>
  requires detail::Broken<Rule>
auto operator<=(A, B) = delete;

/// A `bool` tensor that is true where `a` is greater than `b`, with broadcasting. NaN gives false.
template <Operand A, Operand B, class Rule = detail::Check<RealTypes, A, B>>
auto operator>(A a, B b) {
  return detail::lift<detail::formula::Greater>("greater", a, b);
}
template <Operand A, Operand B, class Rule = detail::Check<RealTypes, A, B>>
  requires detail::Broken<Rule>
auto operator>(A, B) = delete;

/// A `bool` tensor that is true where `a` is at least `b`, with broadcasting. NaN gives false.
template <Operand A, Operand B, class Rule = detail::Check<RealTypes, A, B>>
auto operator>=(A a, B b) {
  return detail::lift<detail::formula::GreaterEqual>("greater_equal", a, b);
}
template <Operand A, Operand B, class Rule = detail::Check<RealTypes, A, B>>
  requires detail::Broken<Rule>
auto operator>=(A, B) = delete;

/// The elementwise AND of `bool` operands, with broadcasting. Both are always evaluated.
template <Operand A, Operand B, class Rule = detail::Check<TypeList<bool>, A, B>>
auto operator&&(A a, B b) {
  return detail::lift<detail::formula::And>("and", a, b);
}
template <Operand A, Operand B, class Rule = detail::Check<TypeList<bool>, A, B>>
  requires detail::Broken<Rule>
auto operator&&(A, B) = delete;

/// The elementwise OR of `bool` operands, with broadcasting. Both are always evaluated.
template <Operand A, Operand B, class Rule = detail::Check<TypeList<bool>, A, B>>
auto operator||(A a, B b) {
  return detail::lift<detail::formula::Or>("or", a, b);
}
template <Operand A, Operand B, class Rule = detail::Check<TypeList<bool>, A, B>>
  requires detail::Broken<Rule>
auto operator||(A, B) = delete;

/// The elementwise negation of a `bool` tensor.
template <class X>
  requires OneOf<DtypeOf<X>, bool>
auto operator!(X x) {
  return detail::lift<detail::formula::Not>("not", x);
}

/// A `bool` tensor that is true where `x` is NaN.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto is_nan(X x) {
  return detail::lift<detail::formula::IsNan>("is_nan", x);
}

/// A `bool` tensor that is true where `x` is an infinity of either sign.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto is_inf(X x) {
  return detail::lift<detail::formula::IsInfinite>("is_inf", x);
}

/// A `bool` tensor that is true where `x` is neither infinite nor NaN.
template <class X>
  requires OneOf<DtypeOf<X>, FloatTypes>
auto is_finite(X x) {
  return detail::lift<detail::formula::IsFinite>("is_finite", x);
}

namespace detail {

/// Between two numbers, `where` gives the dtype of its formula or else of the first number.
template <class Test, class A, class B>
using WhereDtype = FirstNonVoid<DtypeOf<A, B>, FusedOf<Test>, Canonical<A>>;

template <class Test, class A, class B>
struct WhereFlaw {};
template <class Test, class A, class B>
  requires are_operands<Test> && are_operands<Test, A, B>
struct WhereFlaw<Test, A, B> {
  using type = FirstNonVoid<DtypesFlaw<TypeList<bool>, DtypeOf<Test>>,
                            DtypesFlaw<AllTensorTypes, WhereDtype<Test, A, B>, A, B>,
                            PlacementFlaw<Test, A, B>>;
};

template <class Test, class A, class B>
using CheckWhere = typename WhereFlaw<Test, A, B>::type;

}  // namespace detail

/// `a` where `test` holds and `b` elsewhere. Inside `fuse`, a NaN in the derivative of the branch
/// not taken does not reach the gradient.
template <Operand Test, Operand A, Operand B, class Rule = detail::CheckWhere<Test, A, B>>
  requires detail::NoneBroken<Rule>
auto where(Test test, A a, B b) {
  return detail::lift_as<detail::formula::Where, detail::WhereDtype<Test, A, B>>("where", test, a,
                                                                                 b);
}

}  // namespace tfdsl
