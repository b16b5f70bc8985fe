#pragma once

#include <type_traits>

#include "tfdsl/types/pack.hpp"

namespace tfdsl {

struct Cpu {};
struct Cuda {};

namespace detail {

/// No tensor lives on it. It serves a compile error: see conversion.hpp.
template <class Device>
struct Near;

template <class Device>
inline constexpr bool is_device = is_among<Device, Cpu, Cuda>;
template <class Device>
inline constexpr bool is_device<Near<Device>> = true;

}  // namespace detail

template <class Device>
concept DeviceType = detail::is_device<Device>;

template <class A, class B>
concept SameDevice = std::is_same_v<A, B>;

}  // namespace tfdsl
