#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "tfdsl/autodiff/differentiation.hpp"
#include "tfdsl/autodiff/loss_rules.hpp"

namespace tfdsl {

/// The type of the gradients of a model: its own, or for a `std::tie` a tuple.
template <Model M>
using Gradients = detail::Owned<M>;

template <TypedTensor Value, Model Gradient>
struct ValueAndGrad {
  Value value;
  Gradient gradient;
};

namespace detail {

template <class M, class F>
auto call_loss(F& f, Owned<M>& copy) {
  if constexpr (Takes<F, M>) {
    const auto& passed = as_passed<std::remove_cvref_t<M>>(copy);
    return f(passed);
  } else {
    return loss_cannot_be_called();
  }
}

}  // namespace detail

/// `f(x)` and its gradient, for a tensor or a model `x` and an `f` that returns a scalar tensor.
/// Only `f`'s argument is differentiated: what it captures is constant. Fields that `f` does not
/// reach, `State` and `Frozen` ones get zeros. Calls nest, for higher derivatives.
template <class F, class X>
  requires LossOf<F, X>
auto value_and_grad(F&& f, const X& x) {
  Gradients<X> copy = x;
  detail::Differentiation pass(detail::ModelView::of(copy));
  auto value = detail::call_loss<X>(f, copy);
  pass.backward(detail::Access::value(value), [](std::size_t, DataType, const detail::Array&) {});
  pass.become_gradients();
  return ValueAndGrad<decltype(value), Gradients<X>>{std::move(value), std::move(copy)};
}
template <class F, class X, class Rule = detail::BrokenIn<detail::GradFlaw<F, X>>>
void value_and_grad(F&&, const X&) = delete;

template <class F, class X>
  requires LossOf<F, X>
Gradients<X> grad(F&& f, const X& x) {
  return value_and_grad(std::forward<F>(f), x).gradient;
}
template <class F, class X, class Rule = detail::BrokenIn<detail::GradFlaw<F, X>>>
void grad(F&&, const X&) = delete;

}  // namespace tfdsl
