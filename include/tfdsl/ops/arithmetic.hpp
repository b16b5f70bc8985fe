#pragma once

// Elementwise ops take tensors by value: one that nothing else holds gives the result its buffer.
// Each deleted twin names the broken rule, in a third of the lines that a failed constraint takes.

#include <type_traits>
#include <utility>

#include "tfdsl/core/lift.hpp"
#include "tfdsl/core/operands.hpp"

namespace tfdsl {

/// Integers wrap on overflow.
template <class A, class B>
  requires Elementwise<NumberTypes, A, B>
auto operator+(A a, B b) {
  return detail::lift<detail::formula::Add>("add", a, b);
}
template <class A, class B, class Rule = detail::Broken<NumberTypes, A, B>>
void operator+(A, B) = delete;

template <class A, class B>
  requires Elementwise<NumberTypes, A, B>
auto operator-(A a, B b) {
  return detail::lift<detail::formula::Subtract>("subtract", a, b);
}
template <class A, class B, class Rule = detail::Broken<NumberTypes, A, B>>
void operator-(A, B) = delete;

template <class A, class B>
  requires Elementwise<NumberTypes, A, B>
auto operator*(A a, B b) {
  return detail::lift<detail::formula::Multiply>("multiply", a, b);
}
template <class A, class B, class Rule = detail::Broken<NumberTypes, A, B>>
void operator*(A, B) = delete;

template <class A, class B>
  requires Elementwise<FractionalTypes, A, B>
auto operator/(A a, B b) {
  return detail::lift<detail::formula::Divide>("divide", a, b);
}
template <class A, class B, class Rule = detail::Broken<FractionalTypes, A, B>>
void operator/(A, B) = delete;

template <class X>
  requires OneOf<DtypeOf<X>, SignedTypes>
auto operator-(X x) {
  return detail::lift<detail::formula::Negate>("negate", x);
}

namespace detail {

template <class Allowed, class A, class B>
struct AssignmentFlaw {};
template <class Allowed, class A, class B>
  requires is_tensor<A> && Operands<A, B>
struct AssignmentFlaw<Allowed, A, B> {
  using Target = typename A::shape_type;
  using Other = typename Traits<B>::Dims;
  using type =
      FirstNonVoid<typename ElementwiseFlaw<Allowed, A, B>::type,
                   Unless<stretches_to<Other, Target>, ResultMustKeepShape<ShapeOf<A, B>, Target>>>;
};

/// `a = Function(a, b)`, in place if nothing else holds `a`. A throw leaves `a` as it was.
template <class Function, class A, class B>
A& assign(const char* op, A& a, B& b) {
  using T = typename A::value_type;
  auto target = lower<T>(op, a);
  target.stretches = 0;
  target.expendable = !is_tracked(*target.array);
  if constexpr (is_tensor<B>) target.expendable &= !is_tracked(Access::value(b));
  Access::value(a) =
      apply_erased<Function, T, typename A::device_type>(op, target, lower<T>(op, b));
  return a;
}

}  // namespace detail

/// `Elementwise`, and `B` broadcasts to the tensor `A`, whose sizes stay.
template <class Allowed, class A, class B>
concept ElementwiseInPlace = detail::passes<detail::AssignmentFlaw<Allowed, A, B>>;

template <class A, class B>
  requires ElementwiseInPlace<NumberTypes, A, B>
A& operator+=(A& a, B b) {
  return detail::assign<detail::formula::Add>("add", a, b);
}
template <class A, class B, class Rule = detail::BrokenIn<detail::AssignmentFlaw<NumberTypes, A, B>>>
void operator+=(A&, B) = delete;

template <class A, class B>
  requires ElementwiseInPlace<NumberTypes, A, B>
A& operator-=(A& a, B b) {
  return detail::assign<detail::formula::Subtract>("subtract", a, b);
}
template <class A, class B, class Rule = detail::BrokenIn<detail::AssignmentFlaw<NumberTypes, A, B>>>
void operator-=(A&, B) = delete;

template <class A, class B>
  requires ElementwiseInPlace<NumberTypes, A, B>
A& operator*=(A& a, B b) {
  return detail::assign<detail::formula::Multiply>("multiply", a, b);
}
template <class A, class B, class Rule = detail::BrokenIn<detail::AssignmentFlaw<NumberTypes, A, B>>>
void operator*=(A&, B) = delete;

template <class A, class B>
  requires ElementwiseInPlace<FractionalTypes, A, B>
A& operator/=(A& a, B b) {
  return detail::assign<detail::formula::Divide>("divide", a, b);
}
template <class A, class B,
          class Rule = detail::BrokenIn<detail::AssignmentFlaw<FractionalTypes, A, B>>>
void operator/=(A&, B) = delete;

}  // namespace tfdsl
