#pragma once

// Derivatives of functions that return more than a scalar. Each calls its function once, and nests
// as `grad` does.

#include <type_traits>
#include <utility>

#include "tfdsl/autodiff/differentiation.hpp"
#include "tfdsl/autodiff/grad.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/ravel.hpp"
#include "tfdsl/ops/reshape.hpp"
#include "tfdsl/ops/slice.hpp"

namespace tfdsl {

template <Differentiable Value>
struct ValueAndTangent {
  Value value;
  Value tangent;
};

namespace detail {

template <class F, class X>
using Returned = std::remove_cvref_t<decltype(std::declval<F&>()(any_model<X>()))>;

template <class Y, class F, class X>
ValueAndGrad<Y, Gradients<X>> pulled_back(const char* op, F& f, const X& x, const Y& cotangent) {
  Gradients<X> copy = x;
  Differentiation pass(ModelView::of(copy));
  Y value = call_loss<X>(f, copy);
  pass.backward_from(op, value, cotangent);
  pass.become_gradients();
  return {std::move(value), std::move(copy)};
}

/// One backward pass for each element of `y`, which `pass` computed from a tensor of sizes `x`.
template <class T, class U, class Device>
Value<T, Device> jacobian_of(Differentiation& pass, const Extents& x, const Value<U, Device>& y) {
  using V = Value<T, Device>;
  const Extents whole = x.splice(0, 0, y.extents);
  if (checked_count("jacobian", whole) == 0) return V::make("jacobian", whole);
  const auto unit = Value<U, Device>::filled("jacobian", extents_of(1), static_cast<U>(1));
  PoolVector<V> rows;
  for (Index i = 0, count = y.extents.count(); i < count; ++i) {
    auto seed = reshaped(padded("jacobian", unit, 0, i, count - 1 - i), y.extents);
    rows.push_back(reshaped(V{pass.gradient_for(y, std::move(seed))}, extents_of(x.count())));
  }
  return reshaped(joined(0, rows), whole);
}

}  // namespace detail

/// `f(x)`, and the gradient of `x` if that of the result is `cotangent`. Both `x` and the result
/// are tensors or models.
template <class F, Differentiable X, Differentiable Y = detail::Returned<F, X>>
ValueAndGrad<Y, Gradients<X>> vjp(F&& f, const X& x, const std::type_identity_t<Y>& cotangent) {
  return detail::pulled_back<Y>("vjp", f, x, cotangent);
}

/// `f(x)`, and the rate at which it changes as `x` moves along `tangent`. The backward pass is
/// linear in its cotangent, and this is that pass differentiated, so it costs about two.
template <class F, Differentiable X, Differentiable Y = detail::Returned<F, X>>
ValueAndTangent<Y> jvp(F&& f, const X& x, const Gradients<X>& tangent) {
  using detail::ModelView;
  Gradients<X> copy = x;
  detail::Differentiation pass(ModelView::of(copy));
  Y value = detail::call_loss<X>(f, copy);
  Y cotangent = value;
  detail::Differentiation(ModelView::of(cotangent)).become_gradients();  // All zeros.
  detail::Differentiation transposed(ModelView::of(cotangent));
  pass.backward_from("jvp", value, cotangent);
  pass.become_gradients();
  transposed.backward_from("jvp", copy, tangent);
  transposed.become_gradients();
  return {std::move(value), std::move(cotangent)};
}

/// The Hessian of the scalar `f` at `x`, times `vector`, without making the Hessian.
template <class F, Differentiable X,
          class Rule = typename detail::ResultFlaw<detail::Returned<F, X>>::type>
  requires detail::NoneBroken<Rule>
Gradients<X> hvp(F&& f, const X& x, const Gradients<X>& vector) {
  const auto gradient = [&](const auto& at) { return grad(f, at); };
  return detail::pulled_back("hvp", gradient, x, vector).gradient;
}

/// The derivative of each element of the tensor `f(x)` by each of `x`: the result's dimensions,
/// and then those of `x`. It takes one backward pass for each element of the result.
template <class F, OneOf<FloatTypes> T, class S, class Device,
          TypedTensor Y = detail::Returned<F, Tensor<T, S, Device>>>
  requires OneOf<typename Y::value_type, FloatTypes> && RankWithinLimit<Y::rank + S::rank>
auto jacobian(F&& f, const Tensor<T, S, Device>& x) {
  using namespace detail;
  Tensor<T, S, Device> copy = x;
  Differentiation pass(ModelView::of(copy));
  const Y value = f(std::as_const(copy));
  return Access::tensor<Splice<S, 0, 0, typename Y::shape_type>>(
      jacobian_of<T>(pass, Access::value(x).extents, Access::value(value)));
}

/// The second derivatives of the scalar `f`: the dimensions of `x`, twice.
template <class F, OneOf<FloatTypes> T, class S, class Device,
          class Rule = typename detail::ResultFlaw<detail::Returned<F, Tensor<T, S, Device>>>::type>
  requires detail::NoneBroken<Rule> && RankWithinLimit<2 * S::rank>
auto hessian(F&& f, const Tensor<T, S, Device>& x) {
  return jacobian([&](const auto& at) { return grad(f, at); }, x);
}

// The deleted twin names the broken `Rule`. The empty pack makes it yield to a program's own.
template <class F, TypedTensor X, class... None,
          class Rule = detail::BrokenIn<detail::ResultFlaw<detail::Returned<F, X>>>>
  requires(sizeof...(None) == 0)
X hessian(F, X, None...) = delete;

// Of a model, whose numbers are in the order of `ravel`. As there, these yield to a program's own.

/// The dimensions of the tensor `f(model)`, and then one for the model. A result that is itself a
/// model is raveled too.
template <class F, Differentiable M, class... None>
  requires(!TypedTensor<M> && sizeof...(None) == 0) && WeightsShareDtypeAndDevice<M>
auto jacobian(F f, M model, None... /*none*/) {
  const auto of_vector = [&](const detail::Raveled<M>& flat) {
    auto copy = tfdsl::unravel(flat, model);
    auto result = detail::call_loss<M>(f, copy);
    if constexpr (TypedTensor<decltype(result)>) {
      return result;
    } else {
      return tfdsl::ravel(std::move(result));
    }
  };
  return tfdsl::jacobian(of_vector, tfdsl::ravel(model));
}

/// [dynamic, dynamic].
template <class F, Differentiable M, class... None>
  requires(!TypedTensor<M> && sizeof...(None) == 0) && WeightsShareDtypeAndDevice<M>
auto hessian(F f, M model, None... /*none*/) {
  return tfdsl::jacobian([&](const auto& at) { return tfdsl::grad(f, at); }, std::move(model));
}

}  // namespace tfdsl
