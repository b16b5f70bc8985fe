#pragma once

#include <cstdint>
#include <iosfwd>
#include <type_traits>

// <complex> and <string> would more than double what the type layer costs to include, and it only
// names their types. libstdc++ declares std::string in <iosfwd>.
#ifdef __GLIBCXX__
namespace std {
template <typename>
class complex;  // NOLINT(bugprone-std-namespace-modification)
}  // namespace std
#else
#include <complex>
#include <string>
#endif

#include "tfdsl/types/pack.hpp"

namespace tfdsl {

class float16;
class bfloat16;
class ResourceHandle;
class Variant;

namespace detail {

template <class T>
struct Canonicalize : std::type_identity<T> {};
template <class T>
  requires is_among<T, int, long, long long>
struct Canonicalize<T> : std::conditional<sizeof(T) == 8, std::int64_t, std::int32_t> {};
template <class T>
  requires is_among<T, unsigned, unsigned long, unsigned long long>
struct Canonicalize<T> : std::conditional<sizeof(T) == 8, std::uint64_t, std::uint32_t> {};

/// `long` and `long long` are distinct C++ types, and only one of them is `std::int64_t`. On a
/// microcontroller, `std::int32_t` is `long`. As a dtype, each stands for the fixed-width integer
/// of its size.
template <class T>
using Canonical = typename Canonicalize<T>::type;

template <template <class...> class List>
using EveryDtype =
    List<float, double, float16, bfloat16, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
         std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, bool, std::string,
         std::complex<float>, std::complex<double>, ResourceHandle, Variant>;

/// Whether the dtype `T` is in a list, or is the one dtype given in the list's place.
template <class T, class Entry>
inline constexpr bool is_listed = std::is_same_v<Canonical<T>, Canonical<Entry>>;
template <class T, class... Ts>
inline constexpr bool is_listed<T, Pack<Ts...>> = is_among<Canonical<T>, Canonical<Ts>...>;

template <class T>
inline constexpr bool is_tensor_type = is_listed<T, EveryDtype<Pack>>;

template <class T>
inline constexpr bool is_half = is_among<T, float16, bfloat16>;

template <class T>
inline constexpr bool is_complex = is_among<T, std::complex<float>, std::complex<double>>;

/// Dtypes whose elements own memory: they are copied and destroyed, never treated as bytes.
template <class T>
inline constexpr bool is_object = is_among<T, std::string, ResourceHandle, Variant>;

/// The type in which arithmetic on the dtype `T` is done: `float` for float16 and bfloat16.
template <class T>
using Compute = std::conditional_t<is_half<T>, float, Canonical<T>>;

/// The widest real numbers of the kind of `T`.
template <class T>
using Wide =
    std::conditional_t<std::is_integral_v<T>,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>,
                       double>;

template <class T>
struct RealPart : std::type_identity<Compute<T>> {};
template <class T>
struct RealPart<std::complex<T>> : std::type_identity<T> {};

/// The real numbers that go with the dtype `T`, such as a learning rate.
template <class T>
using Real = typename RealPart<T>::type;

}  // namespace detail

/// A type that a tensor can hold.
template <class T>
concept TensorType = detail::is_tensor_type<T>;

}  // namespace tfdsl
