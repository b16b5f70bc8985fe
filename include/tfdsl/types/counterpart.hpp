#pragma once

// The type that a model has on another device.

#include <type_traits>

#include "tfdsl/types/device.hpp"

namespace tfdsl {
namespace detail {

/// `M` with `Device` for each device among its template arguments, and among theirs.
template <class M, class Device>
struct Rebind : std::conditional<DeviceType<M>, Device, M> {};

template <class M, class Device>
using Rebound = typename Rebind<M, Device>::type;

// C++ has no parameter that stands for both types and values, so each arrangement is a case.
// clang-format off
template <template <class...> class M, class... Ts, class Device>
struct Rebind<M<Ts...>, Device> : std::type_identity<M<Rebound<Ts, Device>...>> {};

template <template <class, auto, auto...> class M, class T, auto A, auto... Rest, class Device>
struct Rebind<M<T, A, Rest...>, Device> : std::type_identity<M<Rebound<T, Device>, A, Rest...>> {};

template <template <auto, class, class...> class M, auto A, class T, class... Ts, class Device>
struct Rebind<M<A, T, Ts...>, Device> : std::type_identity<M<A, Rebound<T, Device>, Rebound<Ts, Device>...>> {};

template <template <auto, auto, class, class...> class M, auto A, auto B, class T, class... Ts, class Device>
struct Rebind<M<A, B, T, Ts...>, Device> : std::type_identity<M<A, B, Rebound<T, Device>, Rebound<Ts, Device>...>> {};
// clang-format on

/// Whether the two differ at most in their devices.
template <class A, class B>
inline constexpr bool are_counterparts = std::is_same_v<Rebound<A, Cuda>, Rebound<B, Cuda>>;

/// For two counterparts.
template <class A, class B>
inline constexpr bool devices_differ =
    std::is_same_v<Rebound<A, Cuda>, A> != std::is_same_v<Rebound<B, Cuda>, B>;

}  // namespace detail

/// Another type than `M`, which differs from it only in the devices that it names.
template <class Other, class M>
concept CounterpartOf = !std::is_same_v<Other, M> && detail::are_counterparts<Other, M>;

}  // namespace tfdsl
