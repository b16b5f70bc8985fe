#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tfdsl/core/tape/operation.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/types/rules.hpp"

namespace tfdsl {

/// The type of `no_gradient`, which a custom op's `backward` may return in place of a gradient.
inline constexpr struct NoGradient {
} no_gradient;  ///< Return it from `backward` for an input that has no gradient, such as indices.

namespace detail {

// clang-format off
template <class Op> struct CustomOpMustHaveStaticName;
template <class Result> struct ForwardMustReturnTensor;
template <class Result, class... Inputs> struct BackwardMustReturnOneGradientPerInput;
// clang-format on

template <class Op, class... Xs>
using Forwarded =
    std::remove_cvref_t<decltype(std::declval<const Op&>().forward(std::declval<const Xs&>()...))>;

template <class Op, class Y, class... Xs>
using Backwarded = std::remove_cvref_t<decltype(std::declval<const Op&>().backward(
    std::declval<const Y&>(), std::declval<const Y&>(), std::declval<const Xs&>()...))>;

/// A single gradient need not be in a tuple.
template <class Result>
using AsTuple = std::conditional_t<is_tensor<Result> || std::is_same_v<Result, NoGradient>,
                                   std::tuple<Result>, Result>;

template <class G, class X>
inline constexpr bool is_gradient_of = std::is_same_v<G, NoGradient>;
template <class T, class S, class Device, class U, class Other>
inline constexpr bool is_gradient_of<Tensor<T, S, Device>, Tensor<U, Other, Device>> =
    is_same_dtype<T, U> && GradientCompatible<T> && shapes_match<S, Other>;

template <class Result, class... Xs>
inline constexpr bool are_gradients_of = false;
template <TupleLike Result, class... Xs>
  requires(std::tuple_size_v<Result> == sizeof...(Xs))
inline constexpr bool are_gradients_of<Result, Xs...> =
    []<std::size_t... Each>(std::index_sequence<Each...>) {
      return (is_gradient_of<std::remove_cv_t<std::tuple_element_t<Each, Result>>, Xs> && ...);
    }(std::index_sequence_for<Xs...>{});

template <class Op>
concept HasStaticName = requires { std::bool_constant<Op::name[0] != '\0'>(); } &&
                        std::is_convertible_v<decltype(Op::name), const char*>;

template <class Op, class Y, class Result, class... Xs>
using CustomOpFlaw = FirstNonVoid<Unless<HasStaticName<Op>, CustomOpMustHaveStaticName<Op>>,
                                  Unless<is_tensor<Y>, ForwardMustReturnTensor<Y>>,
                                  Unless<are_gradients_of<AsTuple<Result>, Xs...>,
                                         BackwardMustReturnOneGradientPerInput<Result, Xs...>>>;

template <class X>
X typed(const Array& array) {
  return Access::tensor<typename X::shape_type>(
      Value<typename X::value_type, typename X::device_type>{array});
}

template <class Op, class Y, class... Xs>
struct Custom {
  static constexpr const char* name = Op::name;
  static constexpr Keeps keeps{.inputs = ~0U, .output = true};
  Op op;

  [[nodiscard]] auto forward(const Xs&... inputs) const {
    Y output = op.forward(typed<Xs>(Access::value(inputs).detached())...);
    auto value = Access::take(output);
    value.node = {};
    return value;
  }

  void backward(Backward& pass) const {
    [&]<std::size_t... Each>(std::index_sequence<Each...>) {
      const AsTuple<Backwarded<Op, Y, Xs...>> gradients{op.backward(
          typed<Y>(pass.gradient()), typed<Y>(pass.output()), typed<Xs>(pass.input(Each))...)};
      using std::get;
      (give(pass, Each, get<Each>(gradients)), ...);
    }(std::index_sequence_for<Xs...>{});
  }

  static void give(Backward& /*pass*/, std::size_t /*input*/, NoGradient /*gradient*/) {}

  static void give(Backward& pass, std::size_t input, const TypedTensor auto& gradient) {
    const auto& value = Access::value(gradient);
    if (value.extents != pass.input(input).extents) {
      fail<ShapeError>("{}: input {} has sizes {}, but backward gave it a gradient of {}", name,
                       input, Sizes{pass.input(input).extents}, Sizes{value.extents});
    }
    if (!pass.wants(input)) return;
    if (is_tracked(pass.gradient()) && !is_tracked(value)) {
      fail<ValueError>(
          "{}: jvp and higher derivatives need a backward that is written in ops of its gradient, "
          "or gives no_gradient",
          name);
    }
    pass.give(input, value);
  }
};

}  // namespace detail

/// Runs an op of your own on up to 32 tensors. `Op` is a struct with:
///
///     static constexpr auto name            for errors and profiles
///     forward(inputs...) const              any code that returns a tensor; no tape sees inside it
///     backward(gradient, output, inputs...) const
///
/// `backward` returns a gradient or `no_gradient` for each input, in a tuple if there are several.
/// Written in ops, it can be differentiated in turn, which `jvp` needs too.
template <std::move_constructible Op, TypedTensor... Xs, class Y = detail::Forwarded<Op, Xs...>,
          class Rule = detail::CustomOpFlaw<Op, Y, detail::Backwarded<Op, Y, Xs...>, Xs...>>
  requires detail::NoneBroken<Rule> && (sizeof...(Xs) > 0 && sizeof...(Xs) <= 32)
Y custom_op(Op op, const Xs&... inputs) {
  const detail::Array* const arrays[] = {&detail::Access::value(inputs)...};
  return detail::Access::tensor<typename Y::shape_type>(
      detail::run_on(detail::Custom<Op, Y, Xs...>{std::move(op)}, arrays, inputs...));
}

}  // namespace tfdsl
