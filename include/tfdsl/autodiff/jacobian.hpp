#pragma once

// Derivatives of functions that return more than a scalar. Each calls its function once, and nests
// as `grad` does.

#include <algorithm>
#include <span>
#include <type_traits>
#include <utility>

#include "tfdsl/autodiff/batching/batched_run.hpp"
#include "tfdsl/autodiff/differentiation.hpp"
#include "tfdsl/autodiff/grad.hpp"
#include "tfdsl/autodiff/tangents.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/ravel.hpp"
#include "tfdsl/ops/reshape.hpp"
#include "tfdsl/ops/slice.hpp"

namespace tfdsl {

/// The result of `jvp`. Unpack it as `auto [value, tangent]`.
template <Differentiable Value>
struct ValueAndTangent {
  /// What the function returned.
  Value value;
  /// The directional derivative of `value` along the input's tangent, with the sizes of `value`.
  Value tangent;
  TFDSL_FIELDS(ValueAndTangent, value, tangent);
};

namespace detail {

template <class F, class X>
using Returned = std::remove_cvref_t<decltype(std::declval<F&>()(any_model<X>()))>;

/// Some of the result's tangents may be a `NoTangent`.
template <class Y, class F, class X>
ValueAndTangent<Y> pushed_forward(const char* op, F& f, const X& x, const Gradients<X>& tangent) {
  Gradients<X> copy = x;
  const Differentiation pass(ModelView::of(copy), TangentRule::push);
  for_each_pair(op, copy, tangent, [&]<class V>(const V& value, const V& rate) {
    Node& node = *pass.tape().node_of(value);
    node.tangent = {rate.buffer, rate.node};
    node.space = space_of<V>();
  });
  Y value = call_loss<X>(f, copy);
  Y rates = independent_copy(value);
  ModelView::of(rates).each([&](const Field& /*field*/, const Leaf& leaf) {
    static_cast<void>(is_tracked(*leaf.array));  // Throws if it comes from another thread's tape.
    const Array rate = tangent_of(pass.tape(), *leaf.array);
    const bool moves = leaf.role == Role::trainable && rate.buffer;
    *leaf.array = moves ? rate : leaf.lazy_zeros(leaf.array->extents);
    if (leaf.link != nullptr) *leaf.link = {};
  });
  return {std::move(value), std::move(rates)};
}

/// The first that is a `NoTangent`; or null.
inline const Array* lost_tangent(ModelView tangents) {
  const Array* lost = nullptr;
  tangents.each([&](const Field& /*field*/, const Leaf& leaf) {
    if (lost == nullptr && NoTangent::is(*leaf.array)) lost = leaf.array;
  });
  return lost;
}

/// Each takes as much memory as one backward pass.
inline constexpr Index jacobian_rows_at_once = 64;
/// Tracing costs a pass of its own, and for small ops as much as several.
inline constexpr Index least_jacobian_batch = 9;

/// The backward pass, under `vmap`, for each element of `y`, which `pass` computed from a tensor of
/// sizes `x`.
template <class T, class U, class Device>
Value<T, Device> jacobian_of(Differentiation& pass, const Extents& x, const Value<U, Device>& y) {
  using V = Value<T, Device>;
  using Seeds = Value<U, Device>;
  constexpr const char* name = "jacobian";
  const Extents whole = x.splice(0, 0, y.extents);
  if (checked_count(name, whole) == 0) return V::make(name, whole);
  const batching::MovesTable moves(batching::MovesFor<Union<Pack<V>, Pack<Seeds>>>::all);
  const auto row_for = [&](std::span<const Array> seed) {
    const V row{pass.gradient_for(y, reshaped(Seeds{seed[0]}, y.extents))};
    return PoolVector<Array>{reshaped(row, extents_of(x.count()))};
  };
  PoolVector<V> blocks;
  for (Index first = 0, count = y.extents.count(); first < count; first += jacobian_rows_at_once) {
    const Extents rows = extents_of(std::min(jacobian_rows_at_once, count - first));
    const Embed<U, Device> diagonal{
        name, {rows, extents_of(count + 1), first}, extents_of(rows[0], count)};
    const Array units = run(diagonal, Seeds::filled(name, rows, static_cast<U>(1)));
    blocks.push_back(
        {batching::over_samples(moves, {&units, 1}, row_for, least_jacobian_batch)[0]});
  }
  return reshaped(blocks.size() > 1 ? joined(0, blocks) : blocks[0], whole);
}

}  // namespace detail

/// `f(x)`, and the gradient of `x` if that of the result is `cotangent`. Both `x` and the result
/// are tensors or models.
template <class F, Differentiable X, Differentiable Y = detail::Returned<F, X>>
ValueAndGrad<Y, Gradients<X>> vjp(F&& f, const X& x, const std::type_identity_t<Y>& cotangent) {
  Gradients<X> copy = x;
  detail::Differentiation pass(detail::ModelView::of(copy));
  Y value = detail::call_loss<X>(f, copy);
  pass.backward_from("vjp", value, cotangent);
  pass.become_gradients();
  return {std::move(value), std::move(copy)};
}

/// `f(x)`, and the rate at which it changes as `x` moves along `tangent`. It is forward mode: each
/// op gives its tangent at once, so the memory does not grow with the length of `f`.
template <class F, Differentiable X, Differentiable Y = detail::Returned<F, X>>
ValueAndTangent<Y> jvp(F&& f, const X& x, const Gradients<X>& tangent) {
  using namespace detail;
  auto result = pushed_forward<Y>("jvp", f, x, tangent);
  if (const Array* lost = lost_tangent(ModelView::of(result.tangent)))
    NoTangent::raise(lost->deferred());
  return result;
}

/// The Hessian of the scalar `f` at `x`, times `vector`, without making the Hessian: forward mode
/// over reverse.
template <class F, Differentiable X,
          class Rule = typename detail::ResultFlaw<detail::Returned<F, X>>::type>
  requires detail::NoneBroken<Rule>
Gradients<X> hvp(F&& f, const X& x, const Gradients<X>& vector) {
  const auto gradient = [&](const auto& at) { return grad(f, at); };
  auto product = detail::pushed_forward<Gradients<X>>("hvp", gradient, x, vector).tangent;
  if (detail::lost_tangent(detail::ModelView::of(product)) == nullptr) return product;
  // A custom op in the backward pass has a gradient, but no tangent.
  return tfdsl::vjp(gradient, x, vector).gradient;
}

/// The derivative of each element of the tensor `f(x)` by each of `x`: the result's dimensions,
/// and then those of `x`. The backward pass runs under `vmap`, over the elements of the result.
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
