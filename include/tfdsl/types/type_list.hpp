#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "tfdsl/types/dtypes.hpp"
#include "tfdsl/types/pack.hpp"

namespace tfdsl {

/// A list of dtypes. Naming one that holds any other type is an error.
template <TensorType... Ts>
struct TypeList {
  /// The number of dtypes in the list.
  static constexpr std::size_t size = sizeof...(Ts);
};

namespace detail {

template <class T, class... Ts>
inline constexpr bool is_listed<T, TypeList<Ts...>> = is_listed<T, Pack<Ts...>>;

template <class... Lists>
struct Concatenate : std::type_identity<TypeList<>> {};
template <class... Ts>
struct Concatenate<TypeList<Ts...>> : std::type_identity<TypeList<Ts...>> {};
template <class... Ts, class... Us, class... Rest>
struct Concatenate<TypeList<Ts...>, TypeList<Us...>, Rest...>
    : Concatenate<TypeList<Ts..., Us...>, Rest...> {};

template <class... Lists>
using Join = typename Concatenate<Lists...>::type;

template <class List, class Removed>
struct Subtract;
template <class... Ts, class Removed>
struct Subtract<TypeList<Ts...>, Removed>
    : Concatenate<std::conditional_t<is_listed<Ts, Removed>, TypeList<>, TypeList<Ts>>...> {};

}  // namespace detail

/// `T` is a `TypeList<...>`.
template <class T>
concept TypeListType = detail::is_instance<T, TypeList>;

/// The dtypes of `A` that are not in `B`, in `A`'s order.
template <TypeListType A, TypeListType B>
using Difference = typename detail::Subtract<A, B>::type;

/// `List` without any occurrence of `T`.
template <TensorType T, TypeListType List>
using Delete = Difference<List, TypeList<T>>;

/// Every dtype: the numbers, `bool`, `std::string`, `ResourceHandle` and `Variant`.
using AllTensorTypes = detail::EveryDtype<TypeList>;

/// The real floating-point dtypes, of 16, 32 and 64 bits.
using FloatTypes = TypeList<float, double, float16, bfloat16>;
/// The complex dtypes, which are PyTorch's `complex64` and `complex128`.
using ComplexTypes = TypeList<std::complex<float>, std::complex<double>>;
/// The signed integers of 8 to 64 bits. `char` is not a dtype.
using SignedIntegerTypes = TypeList<std::int8_t, std::int16_t, std::int32_t, std::int64_t>;
/// The unsigned integers of 8 to 64 bits, without `bool`.
using UnsignedIntegerTypes = TypeList<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>;

/// The signed and unsigned integers, without `bool`.
using IntegerTypes = detail::Join<SignedIntegerTypes, UnsignedIntegerTypes>;
/// The numbers that have an order.
using RealTypes = detail::Join<FloatTypes, IntegerTypes>;
/// The floats and the signed integers.
using SignedRealTypes = detail::Join<FloatTypes, SignedIntegerTypes>;
/// The numbers that can be negated: floats, signed integers and complex numbers.
using SignedTypes = detail::Join<SignedRealTypes, ComplexTypes>;
/// The numbers that can be divided without rounding to a whole.
using FractionalTypes = detail::Join<FloatTypes, ComplexTypes>;
/// The dtypes that have arithmetic: floats, integers and complex numbers, but not `bool`.
using NumberTypes = detail::Join<RealTypes, ComplexTypes>;
/// The dtypes that are plain bytes: the numbers and `bool`.
using PlainTypes = detail::Join<NumberTypes, TypeList<bool>>;
/// The dtypes that can be compared and written out: all but `ResourceHandle` and `Variant`.
using ValueTypes = detail::Join<PlainTypes, TypeList<std::string>>;

}  // namespace tfdsl
