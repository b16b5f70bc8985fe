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
template <class Result> struct LossMustBeScalarTensor;
template <class M> struct LossMustTakeModelAsConst;
// clang-format on

template <class Values>
struct TrainedFlaw;
template <class... Ts, class... Devices>
struct TrainedFlaw<Pack<Value<Ts, Devices>...>>
    : FirstOf<Unless<GradientCompatible<Ts>, GradientNeedsFloatOrComplexDtype<Ts>>...> {};

template <class M>
struct DifferentiableFlaw
    : FirstOf<typename ModelFlaw<M>::type, typename TrainedFlaw<typename TreeOf<M>::Trained>::type> {
};

template <class Result>
struct ResultFlaw : std::type_identity<LossMustBeScalarTensor<Result>> {};
template <class T, class Device>
struct ResultFlaw<Tensor<T, Shape<>, Device>>
    : TrainedFlaw<Pack<Value<Canonical<T>, Device>>> {};

template <class F>
concept HasOneSignature = !std::is_class_v<std::remove_cvref_t<F>> ||
                          requires { &std::remove_cvref_t<F>::operator(); };

template <class F, class M>
concept Takes = requires(F& f, Passed<M> model) { f(model); };

/// A generic function that cannot be called has an error in its body, which the compiler has just
/// reported. It is given no flaw, so that a second error does not bury the first.
template <class F, class M>
struct LossFlaw
    : std::type_identity<Unless<!HasOneSignature<F>, LossMustTakeModelAsConst<Owned<M>>>> {};
template <class F, class M>
  requires Takes<F, M>
struct LossFlaw<F, M>
    : ResultFlaw<std::remove_cvref_t<decltype(std::declval<F&>()(std::declval<Passed<M>&>()))>> {};

template <class F, class M>
struct GradFlaw : DifferentiableFlaw<M> {};
template <class F, class M>
  requires passes<DifferentiableFlaw<M>>
struct GradFlaw<F, M> : LossFlaw<F, M> {};

/// Stands in for a generic function that cannot be called. Its attribute fires during code
/// generation, which is only reached if there was no error in the function's body after all.
[[gnu::error("tfdsl: the loss cannot be called with a const reference to the model")]] Tensor<
    float, Shape<>>
loss_cannot_be_called();

}  // namespace detail

/// A `Model` whose trainable tensors all have gradients.
template <class M>
concept Differentiable = detail::passes<detail::DifferentiableFlaw<M>>;

/// `M` is `Differentiable`, and `F` takes it to a scalar tensor.
template <class F, class M>
concept LossOf = detail::passes<detail::GradFlaw<F, M>>;

}  // namespace tfdsl
