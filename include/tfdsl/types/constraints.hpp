#pragma once

// Wherever a constraint takes `Ts...`, a `TypeList` may stand for its dtypes. Each concept is one
// test of a named variable: a compiler prints several lines for every level of nested concepts.

#include "tfdsl/types/dtypes.hpp"
#include "tfdsl/types/type_list.hpp"

namespace tfdsl {
namespace detail {

template <class... Ts>
inline constexpr bool are_tensor_types = ((is_tensor_type<Ts> || TypeListType<Ts>) && ...);

template <class T, class... Ts>
inline constexpr bool is_one_of =
    is_tensor_type<T> && are_tensor_types<Ts...> && (is_listed<T, Ts> || ...);

template <class T, class... Ts>
inline constexpr bool is_none_of =
    is_tensor_type<T> && are_tensor_types<Ts...> && !(is_listed<T, Ts> || ...);

template <class List, class... Ts>
inline constexpr bool are_each_one_of = false;
template <class... Us, class... Ts>
inline constexpr bool are_each_one_of<TypeList<Us...>, Ts...> =
    are_tensor_types<Ts...> && (is_one_of<Us, Ts...> && ...);

template <class A, class B>
inline constexpr bool is_same_dtype = std::is_same_v<Canonical<A>, Canonical<B>>;

}  // namespace detail

/// Every one of `Ts` is a dtype.
template <class... Ts>
concept TensorTypes = detail::are_tensor_types<Ts...>;

/// `T` is one of the dtypes `Ts`. Never satisfied if `Ts` holds a type that is no dtype.
template <class T, class... Ts>
concept OneOf = detail::is_one_of<T, Ts...>;

/// `T` is a dtype, and none of the dtypes `Ts`. Never satisfied if `Ts` holds any other type.
template <class T, class... Ts>
concept NoneOf = detail::is_none_of<T, Ts...>;

/// Each dtype of the `TypeList` is one of `Ts`.
template <class List, class... Ts>
concept OneOfs = detail::are_each_one_of<List, Ts...>;

/// `A` and `B` are the same dtype. `long` and `long long` are the same if they have the same size.
template <class A, class B>
concept SameDtype = detail::is_same_dtype<A, B>;

/// `A` and `B` are not the same dtype: the negation of `SameDtype`.
template <class A, class B>
concept Distinct = !detail::is_same_dtype<A, B>;

/// `T` is a floating-point or complex dtype.
template <class T>
concept Fractional = detail::is_one_of<T, FractionalTypes>;

/// A dtype that has gradients.
template <class T>
concept GradientCompatible = detail::is_one_of<T, FractionalTypes>;

/// The dtypes that TensorFlow registers for Adam. An update needs a `Fractional` one as well.
template <class T>
concept OneOfAdamDataTypes = detail::is_one_of<T, NumberTypes>;

}  // namespace tfdsl
