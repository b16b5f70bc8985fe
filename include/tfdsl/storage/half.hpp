#pragma once

// The 16-bit dtypes round from and widen to `float`, in which all their arithmetic is done. They
// wrap Eigen's types, and do not alias them, to keep Eigen's operators out of compile errors.

#include <Eigen/Core>
#include <type_traits>

#include "tfdsl/types/dtypes.hpp"

namespace tfdsl {

/// IEEE binary16: 11 significant bits, and a largest value of 65504.
class float16 {
 public:
  float16() = default;
  template <class Number>
    requires std::is_arithmetic_v<Number>
  float16(Number value) : bits_(static_cast<float>(value)) {}
  operator float() const { return static_cast<float>(bits_); }

 private:
  Eigen::half bits_{0.0F};
};

/// The upper half of a `float`: 8 significant bits, and the range of `float`.
class bfloat16 {
 public:
  bfloat16() = default;
  template <class Number>
    requires std::is_arithmetic_v<Number>
  bfloat16(Number value) : bits_(static_cast<float>(value)) {}
  operator float() const { return static_cast<float>(bits_); }

 private:
  Eigen::bfloat16 bits_{0.0F};
};

}  // namespace tfdsl
