#pragma once

// How ops read a weight that may be packed, without leaving its floats behind.

#include "tfdsl/core/tape/operation.hpp"

namespace tfdsl::detail {

/// Null unless the CPU can multiply by `weight` as it lies, with its channels along the first axis
/// or else along the last.
template <class T, class Device>
const PackedMatrix* packed_factor(const Value<T, Device>& weight, bool is_table = false) {
  if constexpr (std::is_same_v<Value<T, Device>, Value<float, Cpu>>) {
    const PackedWeight* own = packed_weight(weight);
    if (own != nullptr && own->is_table == is_table) return &own->matrix;
  }
  return nullptr;
}

/// The same tensor. If it is packed, its floats last only as long as this copy.
template <class T, class Device>
Value<T, Device> unpacked(Value<T, Device> weight) {
  if constexpr (std::is_same_v<T, float>) {
    if (const PackedWeight* own = packed_weight(weight)) weight.buffer = floats_of(*own);
  }
  return weight;
}

}  // namespace tfdsl::detail
