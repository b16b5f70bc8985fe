#pragma once

// Elementwise ops take tensors by value: one that nothing else holds gives the result its buffer.
// Operands have one dtype out of those that `Check` lists, one device, and shapes that broadcast.
// Otherwise the deleted twin is chosen, and the compiler prints its `Rule`: that takes a third of
// the lines of a failed constraint, and is as visible to `requires`.

#include <type_traits>
#include <utility>

#include "tfdsl/core/elementwise/lift.hpp"
#include "tfdsl/core/operands.hpp"

namespace tfdsl {

/// The elementwise sum, with broadcasting. Integers wrap on overflow.
template <Operand A, Operand B, class Rule = detail::Check<NumberTypes, A, B>>
auto operator+(A a, B b) {
  return detail::lift<detail::formula::Add>("add", a, b);
}
template <Operand A, Operand B, class Rule = detail::Check<NumberTypes, A, B>>
  requires detail::Broken<Rule>
auto operator+(A, B) = delete;

/// The elementwise difference, with broadcasting. Integers wrap on overflow.
template <Operand A, Operand B, class Rule = detail::Check<NumberTypes, A, B>>
auto operator-(A a, B b) {
  return detail::lift<detail::formula::Subtract>("subtract", a, b);
}
template <Operand A, Operand B, class Rule = detail::Check<NumberTypes, A, B>>
  requires detail::Broken<Rule>
auto operator-(A, B) = delete;

/// The elementwise product, with broadcasting; `matmul` is the matrix product. Integers wrap on
/// overflow.
template <Operand A, Operand B, class Rule = detail::Check<NumberTypes, A, B>>
auto operator*(A a, B b) {
  return detail::lift<detail::formula::Multiply>("multiply", a, b);
}
template <Operand A, Operand B, class Rule = detail::Check<NumberTypes, A, B>>
  requires detail::Broken<Rule>
auto operator*(A, B) = delete;

/// The elementwise quotient of floats or complex numbers, with broadcasting. For integers, use
/// `floor_div`.
template <Operand A, Operand B, class Rule = detail::Check<FractionalTypes, A, B>>
auto operator/(A a, B b) {
  return detail::lift<detail::formula::Divide>("divide", a, b);
}
template <Operand A, Operand B, class Rule = detail::Check<FractionalTypes, A, B>>
  requires detail::Broken<Rule>
auto operator/(A, B) = delete;

template <class X>
  requires OneOf<DtypeOf<X>, SignedTypes>
auto operator-(X x) {
  return detail::lift<detail::formula::Negate>("negate", x);
}

namespace detail {

template <class Allowed, class A, class B>
struct AssignmentFlaw {};
template <class Allowed, class A, class B>
  requires is_tensor<A> && are_operands<A, B>
struct AssignmentFlaw<Allowed, A, B> {
  using Target = typename A::shape_type;
  using Other = typename Traits<B>::Dims;
  using type =
      FirstNonVoid<typename ElementwiseFlaw<Allowed, A, B>::type,
                   Unless<stretches_to<Other, Target>, ResultMustKeepShape<ShapeOf<A, B>, Target>>>;
};

/// As `Check`, and `B` must broadcast to the tensor `A`, whose sizes stay.
template <class Allowed, class A, class B>
using CheckInPlace = typename AssignmentFlaw<Allowed, A, B>::type;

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

/// Adds `b`, which broadcasts to the shape of `a`. Copies of `a` keep their values.
template <TypedTensor A, Operand B, class Rule = detail::CheckInPlace<NumberTypes, A, B>>
A& operator+=(A& a, B b) {
  return detail::assign<detail::formula::Add>("add", a, b);
}
template <TypedTensor A, Operand B, class Rule = detail::CheckInPlace<NumberTypes, A, B>>
  requires detail::Broken<Rule>
auto operator+=(A&, B) = delete;

/// Subtracts `b`, which broadcasts to the shape of `a`. Copies of `a` keep their values.
template <TypedTensor A, Operand B, class Rule = detail::CheckInPlace<NumberTypes, A, B>>
A& operator-=(A& a, B b) {
  return detail::assign<detail::formula::Subtract>("subtract", a, b);
}
template <TypedTensor A, Operand B, class Rule = detail::CheckInPlace<NumberTypes, A, B>>
  requires detail::Broken<Rule>
auto operator-=(A&, B) = delete;

/// Multiplies by `b`, which broadcasts to the shape of `a`. Copies of `a` keep their values.
template <TypedTensor A, Operand B, class Rule = detail::CheckInPlace<NumberTypes, A, B>>
A& operator*=(A& a, B b) {
  return detail::assign<detail::formula::Multiply>("multiply", a, b);
}
template <TypedTensor A, Operand B, class Rule = detail::CheckInPlace<NumberTypes, A, B>>
  requires detail::Broken<Rule>
auto operator*=(A&, B) = delete;

/// Divides by `b`, which broadcasts to the shape of `a`. Copies of `a` keep their values.
template <TypedTensor A, Operand B, class Rule = detail::CheckInPlace<FractionalTypes, A, B>>
A& operator/=(A& a, B b) {
  return detail::assign<detail::formula::Divide>("divide", a, b);
}
template <TypedTensor A, Operand B, class Rule = detail::CheckInPlace<FractionalTypes, A, B>>
  requires detail::Broken<Rule>
auto operator/=(A&, B) = delete;

}  // namespace tfdsl
