#pragma once

// What an elementwise op accepts: tensors, the placeholders inside `fuse`, and numbers.

#include <type_traits>
#include <utility>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/formula/nodes.hpp"
#include "tfdsl/types/conversion.hpp"
#include "tfdsl/types/rules.hpp"
#include "tfdsl/types/shape_rules.hpp"

namespace tfdsl {

/// What stands for a tensor inside `fuse`, in a formula that is computed in the dtype `T`. Every
/// elementwise op takes it, and gives a longer one.
template <TensorType T, detail::formula::Node Node>
struct Formula {
  /// The root of the expression tree that has been built so far.
  Node node;
};

namespace detail {

// The rules of elementwise ops. A deleted overload puts the broken one in the compiler's message.
// clang-format off
template <class Number, class Dtype> struct NumberMustNotWidenDtype;
template <class Dtype, class Allowed> struct DtypeMustBeOneOf;
template <class A, class B> struct ShapesMustBroadcast;
template <class... Shapes> struct ColumnMustNotMeetVector;
template <class Result, class Target> struct ResultMustKeepShape;
template <class Captured> struct TensorMustBePassedToFuse;
// clang-format on

template <class X>
inline constexpr bool is_number = std::is_arithmetic_v<X> || is_half<X> || is_complex<X>;

template <class X>
struct Traits {
  using Dtype = void;
  using Dims = Shape<>;
  using Device = void;
  /// The dtype that its formula is computed in, if it is one.
  using Fused = void;
};

template <class T, class S, class D>
struct Traits<Tensor<T, S, D>> {
  using Dtype = Canonical<T>;
  using Dims = S;
  using Device = D;
  using Fused = void;
};

template <class T, class Node>
struct Traits<Formula<T, Node>> {
  using Dtype = std::conditional_t<Node::is_condition, bool, T>;
  using Dims = Shape<>;
  using Device = void;
  using Fused = T;
};

template <class X>
inline constexpr bool is_formula = !std::is_void_v<typename Traits<X>::Fused>;

template <class X>
inline constexpr bool is_operand = is_tensor<X> || is_formula<X> || is_number<X>;

template <class... Xs>
inline constexpr bool are_operands = (is_operand<Xs> && ...) && !(is_number<Xs> && ...);

template <class... Xs>
using DeviceOf = FirstNonVoid<typename Traits<Xs>::Device...>;

template <class... Xs>
using FusedOf = FirstNonVoid<typename Traits<Xs>::Fused...>;

/// A whole number goes with any number; a fraction only with a dtype that holds it exactly.
template <class Number, class T>
inline constexpr bool fits_dtype = [] {
  if constexpr (is_among<bool, Number, T> || is_object<T>) {
    return std::is_same_v<Number, T>;
  } else if constexpr (std::is_integral_v<Number> || std::is_integral_v<T>) {
    return std::is_integral_v<Number>;
  } else {
    return sizeof(Real<Number>) <= sizeof(Real<T>) && (is_complex<T> || !is_complex<Number>);
  }
}();

template <class T, class X>
struct DtypeFlaw : std::type_identity<Unless<std::is_same_v<T, typename Traits<X>::Dtype>,
                                             DtypesMustMatch<T, typename Traits<X>::Dtype>>> {};
template <class T, class X>
  requires is_number<X>
struct DtypeFlaw<T, X>
    : std::type_identity<Unless<fits_dtype<X, T>, NumberMustNotWidenDtype<X, T>>> {};

/// The first rule that is broken by `Xs` as operands of one dtype `T` out of `Allowed`.
template <class Allowed, class T, class... Xs>
using DtypesFlaw = FirstNonVoid<typename DtypeFlaw<T, Xs>::type...,
                                Unless<is_one_of<T, Allowed>, DtypeMustBeOneOf<T, Allowed>>>;

/// The shape that operands broadcast to, and the first pair that does not.
template <class S, class... Rest>
struct Meet {
  using type = Normal<S>;
  using Flaw = void;
};
template <class A, class B, class... Rest>
struct Meet<A, B, Rest...> {
  using Next = Meet<Decode<broadcast_codes(codes<A>, codes<B, A>), A, B>, Rest...>;
  using type = typename Next::type;
  using Flaw =
      FirstNonVoid<Unless<shapes_broadcast<A, B>, ShapesMustBroadcast<A, B>>, typename Next::Flaw>;
};

template <class... Xs>
using ShapeOf = typename Meet<typename Traits<Xs>::Dims...>::type;

/// Ranks differ, and the types show that every operand would grow.
template <class Result, class... Shapes>
inline constexpr bool all_grow = ((Shapes::rank != 0 && Shapes::rank != Result::rank) || ...) &&
                                 (must_grow(codes<Shapes>, codes<Result, Shapes>) && ...);

/// The first rule about shapes and devices that `Xs` break.
template <class... Xs>
using PlacementFlaw = FirstNonVoid<
    Unless<!is_tensor<Xs> || std::is_void_v<FusedOf<Xs...>>, TensorMustBePassedToFuse<Xs>>...,
    Unless<is_among<typename Traits<Xs>::Device, void, DeviceOf<Xs...>>,
           DevicesMustMatch<DeviceOf<Xs...>, typename Traits<Xs>::Device>>...,
    typename Meet<typename Traits<Xs>::Dims...>::Flaw,
    Unless<!all_grow<ShapeOf<Xs...>, typename Traits<Xs>::Dims...>,
           ColumnMustNotMeetVector<typename Traits<Xs>::Dims...>>>;

}  // namespace detail

/// A tensor, a placeholder inside `fuse`, or a number. An op needs one that is not a number.
template <class X>
concept Operand = detail::is_operand<X>;

/// The dtype of the first of `Xs` that is not a number.
template <class... Xs>
using DtypeOf = detail::FirstNonVoid<typename detail::Traits<Xs>::Dtype...>;

namespace detail {

template <class Allowed, class... Xs>
struct ElementwiseFlaw {};
template <class Allowed, class... Xs>
  requires are_operands<Xs...>
struct ElementwiseFlaw<Allowed, Xs...> {
  using type = FirstNonVoid<DtypesFlaw<Allowed, DtypeOf<Xs...>, Xs...>, PlacementFlaw<Xs...>>;
};

/// The first rule that `Xs` break as operands of an op on the dtypes `Allowed`; `void` if none.
template <class Allowed, class... Xs>
using Check = typename ElementwiseFlaw<Allowed, Xs...>::type;

}  // namespace detail
}  // namespace tfdsl
