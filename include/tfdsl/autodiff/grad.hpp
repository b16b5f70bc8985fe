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

/// The result of `value_and_grad` and `vjp`. Unpack it as `auto [value, gradient]`.
template <std::destructible Value, std::destructible Gradient>
struct ValueAndGrad {
  /// What the function returned, including any auxiliary outputs.
  Value value;
  /// The gradient with respect to the function's argument, with that argument's structure and
  /// sizes.
  Gradient gradient;
  TFDSL_FIELDS(ValueAndGrad, value, gradient);
};

namespace detail {

template <class Loss, class X>
using WithGradient = ValueAndGrad<IfScalar<Loss>, Gradients<X>>;

}  // namespace detail

/// `f(x)` and its gradient, for a tensor or a model `x` and an `f` that returns a scalar tensor.
/// Only `f`'s argument is differentiated: what it captures is constant. Fields that `f` does not
/// reach, `State` and `Frozen` ones get zeros. Calls nest, for higher derivatives. For auxiliary
/// outputs, `f` returns a pair, a tuple or a `List` that begins with the scalar.
template <class F, Differentiable X>
auto value_and_grad(F&& f, const X& x)
    -> detail::WithGradient<decltype(detail::try_loss<X>(f, 0)), X> {
  Gradients<X> copy = x;
  detail::Differentiation pass(detail::ModelView::of(copy));
  auto value = detail::call_loss<X>(f, copy);
  pass.backward(detail::loss_in(value), [](std::size_t, const detail::Array&) {});
  pass.become_gradients();
  return {std::move(value), std::move(copy)};
}

// A deleted twin names the broken `Rule`. Its return type is one that clang can go on with.
template <class F, class X, class Loss = decltype(detail::try_loss<X>(std::declval<F&>(), 0)),
          class Rule = detail::BrokenIn<detail::GradFlaw<X, Loss>>>
ValueAndGrad<Tensor<float, Shape<>>, detail::Owned<X>> value_and_grad(F&&, const X&) = delete;

/// The gradient of the scalar `f(x)` with respect to the tensor or model `x`. It is
/// `value_and_grad(f, x).gradient`, and follows the same rules.
template <class F, Differentiable X>
auto grad(F&& f, const X& x)
    -> detail::IfScalar<decltype(detail::try_loss<X>(f, 0)), Gradients<X>> {
  return value_and_grad(std::forward<F>(f), x).gradient;
}
template <class F, class X, class Loss = decltype(detail::try_loss<X>(std::declval<F&>(), 0)),
          class Rule = detail::BrokenIn<detail::GradFlaw<X, Loss>>>
detail::Owned<X> grad(F&&, const X&) = delete;

}  // namespace tfdsl
