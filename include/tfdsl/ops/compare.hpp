#pragma once

// Comparisons give `bool` tensors, which `where` selects by.

#include <type_traits>

#include "tfdsl/core/lift.hpp"
#include "tfdsl/core/operands.hpp"

namespace tfdsl {

template <class A, class B>
  requires Elementwise<ValueTypes, A, B>
auto operator==(A a, B b) {
  return detail::lift<detail::formula::Equal>("equal", a, b);
}
template <class A, class B, class Rule = detail::Broken<ValueTypes, A, B>>
void operator==(A, B) = delete;

template <class A, class B>
  requires Elementwise<ValueTypes, A, B>
auto operator!=(A a, B b) {
  return detail::lift<detail::formula::NotEqual>("not_equal", a, b);
}
template <class A, class B, class Rule = detail::Broken<ValueTypes, A, B>>
void operator!=(A, B) = delete;

template <class A, class B>
  requires Elementwise<RealTypes, A, B>
auto operator<(A a, B b) {
  return detail::lift<detail::formula::Less>("less", a, b);
}
template <class A, class B, class Rule = detail::Broken<RealTypes, A, B>>
void operator<(A, B) = delete;

template <class A, class B>
  requires Elementwise<RealTypes, A, B>
auto operator<=(A a, B b) {
  return detail::lift<detail::formula::LessEqual>("less_equal", a, b);
}
template <class A, class B, class Rule = detail::Broken<RealTypes, A, B>>
void operator<=(A, B) = delete;

template <class A, class B>
  requires Elementwise<RealTypes, A, B>
auto operator>(A a, B b) {
  return detail::lift<detail::formula::Greater>("greater", a, b);
}
template <class A, class B, class Rule = detail::Broken<RealTypes, A, B>>
void operator>(A, B) = delete;

template <class A, class B>
  requires Elementwise<RealTypes, A, B>
auto operator>=(A a, B b) {
  return detail::lift<detail::formula::GreaterEqual>("greater_equal", a, b);
}
template <class A, class B, class Rule = detail::Broken<RealTypes, A, B>>
void operator>=(A, B) = delete;

template <class A, class B>
  requires Elementwise<TypeList<bool>, A, B>
auto operator&&(A a, B b) {
  return detail::lift<detail::formula::And>("and", a, b);
}
template <class A, class B, class Rule = detail::Broken<TypeList<bool>, A, B>>
void operator&&(A, B) = delete;

template <class A, class B>
  requires Elementwise<TypeList<bool>, A, B>
auto operator||(A a, B b) {
  return detail::lift<detail::formula::Or>("or", a, b);
}
template <class A, class B, class Rule = detail::Broken<TypeList<bool>, A, B>>
void operator||(A, B) = delete;

template <class X>
  requires OneOf<DtypeOf<X>, bool>
auto operator!(X x) {
  return detail::lift<detail::formula::Not>("not", x);
}

namespace detail {

/// Between two numbers, `where` gives the dtype of its formula or else of the first number.
template <class Test, class A, class B>
using WhereDtype = FirstNonVoid<DtypeOf<A, B>, FusedOf<Test>, Canonical<A>>;

template <class Test, class A, class B>
struct WhereFlaw {};
template <class Test, class A, class B>
  requires Operands<Test> && Operands<Test, A, B>
struct WhereFlaw<Test, A, B> {
  using type = FirstNonVoid<DtypesFlaw<TypeList<bool>, DtypeOf<Test>>,
                            DtypesFlaw<AllTensorTypes, WhereDtype<Test, A, B>, A, B>,
                            PlacementFlaw<Test, A, B>>;
};

}  // namespace detail

/// A `bool` condition and two branches of one dtype, on one device, whose shapes broadcast.
template <class Test, class A, class B>
concept Selectable = detail::passes<detail::WhereFlaw<Test, A, B>>;

/// `a` where `test` holds and `b` elsewhere. Inside `fuse`, a NaN in the derivative of the branch
/// not taken does not reach the gradient.
template <class Test, class A, class B>
  requires Selectable<Test, A, B>
auto where(Test test, A a, B b) {
  return detail::lift_as<detail::formula::Where, detail::WhereDtype<Test, A, B>>("where", test, a, b);
}
template <class Test, class A, class B, class Rule = detail::BrokenIn<detail::WhereFlaw<Test, A, B>>>
void where(Test, A, B) = delete;

}  // namespace tfdsl
