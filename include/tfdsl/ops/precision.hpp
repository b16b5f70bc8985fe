#pragma once

#include "tfdsl/backend/api/precision.hpp"
#include "tfdsl/backend/cpu_narrow.hpp"
#include "tfdsl/core/tensor.hpp"

namespace tfdsl {

using cuda::Precision;

/// Lets products, convolutions and attention on `Device` round their factors, in both passes. It
/// holds for all threads, from their next op on, and starts as `float32`. The CPU rounds only to
/// `bfloat16`, and only where that is faster.
template <DeviceType Device>
void set_precision(Precision precision) {
  using namespace detail;
  stop_recording("it sets the precision");
  if constexpr (SameDevice<Device, Cpu>)
    cpu::rounded_product = precision == Precision::bfloat16 ? mixed_product(On<Device>{}) : nullptr;
  precision_of<Device> = precision;
}

/// The precision that `set_precision<Device>` last chose; `Precision::float32` at first.
template <DeviceType Device>
Precision precision() {
  return detail::precision_of<Device>;
}

/// Whether `Precision::bfloat16` has any effect on this processor.
template <std::same_as<Cpu> Device = Cpu>
bool has_fast_bfloat16() {
  return mixed_product(detail::On<Device>{}) != nullptr;
}

}  // namespace tfdsl
