#pragma once

#include <type_traits>

#include "tfdsl/types/pack.hpp"

namespace tfdsl {

struct Cpu {};
struct Cuda {};

template <class Device>
concept DeviceType = detail::is_among<Device, Cpu, Cuda>;

template <class A, class B>
concept SameDevice = std::is_same_v<A, B>;

}  // namespace tfdsl
