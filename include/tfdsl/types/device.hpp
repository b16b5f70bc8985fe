#pragma once

#include <type_traits>

#include "tfdsl/types/pack.hpp"

namespace tfdsl {

/// The default device of a tensor: its elements are in main memory, and its ops run on the CPU.
struct Cpu {};
/// The device of a tensor whose elements are on an NVIDIA GPU. Using it needs `<tfdsl/cuda.hpp>`.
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

/// `Device` is `Cpu` or `Cuda`.
template <class Device>
concept DeviceType = detail::is_device<Device>;

/// `A` and `B` are the same device. Ops never move an operand: use `to<Device>(x)`.
template <class A, class B>
concept SameDevice = std::is_same_v<A, B>;

}  // namespace tfdsl
