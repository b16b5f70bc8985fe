#pragma once

// The conversions of float16 and bfloat16 are Eigen's.

#include <cstdint>
#include <type_traits>

#include "tfdsl/common/eigen.hpp"
#include "tfdsl/types/dtypes.hpp"

namespace tfdsl::detail {

template <class Half>
using EigenHalf = std::conditional_t<std::is_same_v<Half, float16>, Eigen::half, Eigen::bfloat16>;

template <class Half>
inline std::uint16_t half_bits(float value) {
  return Eigen::numext::bit_cast<std::uint16_t>(EigenHalf<Half>(value));
}

template <class Half>
inline float half_value(std::uint16_t bits) {
  return static_cast<float>(Eigen::numext::bit_cast<EigenHalf<Half>>(bits));
}

}  // namespace tfdsl::detail
