#pragma once

// What can be differentiated, as rules that a compile error can name.

#include <type_traits>
#include <utility>

#include "tfdsl/autodiff/differentiation.hpp"
#include "tfdsl/core/model.hpp"
#include "tfdsl/core/operands.hpp"

namespace tfdsl {
namespace detail {

// clang-format off
template <class Dtype> struct GradientNeedsFloatOrComplexDtype;
template <class M> struct PackedWeightsCannotBeTrained;
template <class Result> struct LossMustBeScalarTensor;
template <class M> struct LossMustTakeModelAsConst;
// clang-format on

template <class Values>
struct TrainedFlaw;
template <class... Ts, class... Devices>
struct TrainedFlaw<Pack<Value<Ts, Devices>...>>
    : FirstOf<Unless<GradientCompatible<Ts>, GradientNeedsFloatOrComplexDtype<Ts>>...> {};

template <class M>
inline constexpr bool is_only_packed =
    TreeOf<M>::has_packed && std::is_same_v<typename TreeOf<M>::Trained, Pack<>>;

template <class M>
struct DifferentiableFlaw : FirstOf<typename ModelFlaw<M>::type,
                                    Unless<!is_only_packed<M>, PackedWeightsCannotBeTrained<M>>,
                                    typename TrainedFlaw<typename TreeOf<M>::Trained>::type> {};

template <class Result>
struct ResultFlaw : std::type_identity<LossMustBeScalarTensor<Result>> {};
template <class T, class Device>
struct ResultFlaw<Tensor<T, Shape<>, Device>> : TrainedFlaw<Pack<Value<Canonical<T>, Device>>> {};

/// A pair, a tuple or a `List` whose first element is the loss, and whose others are handed on.
template <TupleLike Result>
  requires(std::tuple_size_v<Result> > 0)
struct ResultFlaw<Result> : std::conditional_t<is_tensor<std::tuple_element_t<0, Result>>,
                                               ResultFlaw<std::tuple_element_t<0, Result>>,
                                               std::type_identity<LossMustBeScalarTensor<Result>>> {
};

template <class Result>
auto& loss_in(Result& result) {
  if constexpr (is_tensor<std::remove_const_t<Result>>) {
    return Access::value(result);
  } else {
    using std::get;
    return Access::value(get<0>(result));
  }
}

template <class F>
concept HasOneSignature = !std::is_class_v<F> || requires { &F::operator(); };

/// A loss is tried only on a model that can be differentiated.
template <class M>
  requires passes<DifferentiableFlaw<M>>
const std::remove_reference_t<Passed<M>>& any_model();

// `decltype(try_loss<M>(loss, 0))` is written out in each signature: a mistake inside a generic
// loss is reported with three lines for every alias or concept between it and the user's call.
template <class M, class F>
auto try_loss(F& f, int /*first*/) -> std::remove_cvref_t<decltype(f(any_model<M>()))>;

/// A generic loss that cannot be called has an error in its body, which the compiler has just
/// reported. It passes for a scalar, so that a second error does not bury the first.
template <class M, class F>
auto try_loss(F& f, long /*second*/)
    -> std::conditional_t<HasOneSignature<std::remove_const_t<F>>,
                          LossMustTakeModelAsConst<Owned<M>>*, Tensor<float, Shape<>>>;

template <class M>
struct ResultFlaw<LossMustTakeModelAsConst<M>*> : std::type_identity<LossMustTakeModelAsConst<M>> {
};

/// Stands in for such a loss. The attribute fires during code generation, which is reached only if
/// there was no error in the body after all.
[[gnu::error("tfdsl: the loss cannot be called with a const reference to the model")]]
Tensor<float, Shape<>> loss_cannot_be_called();

template <class M, class F>
auto call_loss(F& f, Owned<M>& copy) {
  if constexpr (requires { f(any_model<M>()); }) {
    const auto& passed = as_passed<std::remove_cvref_t<M>>(copy);
    return f(passed);
  } else {
    return loss_cannot_be_called();
  }
}

template <class M, class Loss>
struct GradFlaw : FirstOf<typename DifferentiableFlaw<M>::type, typename ResultFlaw<Loss>::type> {};

/// `Result`, if `Loss` is a scalar tensor, or begins with one.
template <class Loss, class Result = Loss>
using IfScalar = std::enable_if_t<passes<ResultFlaw<Loss>>, Result>;

}  // namespace detail

/// A `Model` whose trainable tensors all have gradients.
template <class M>
concept Differentiable = detail::passes<detail::DifferentiableFlaw<M>>;

}  // namespace tfdsl
