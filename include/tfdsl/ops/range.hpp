#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "tfdsl/core/tensor.hpp"

namespace tfdsl {
namespace detail {

template <class C>
Index range_count(C start, C limit, C step) {
  if (hides_nan(start, limit) || hides_nan(step, step) ||
      !(step > 0 ? start <= limit : step != 0 && step < 1 && limit <= start)) {
    fail<ValueError>("range: steps of {} do not lead from {} to {}", step, start, limit);
  }
  if (start == limit) return 0;
  double count = 0;
  if constexpr (std::is_integral_v<C>) {
    const auto distance = [](C a, C b) {
      return static_cast<std::uint64_t>(std::max(a, b)) -
             static_cast<std::uint64_t>(std::min(a, b));
    };
    const std::uint64_t steps = (distance(start, limit) - 1) / distance(step, 0);
    count = static_cast<double>(steps) + 1;
  } else {
    count = std::max<double>(std::ceil((limit - start) / step), 1);
  }
  if (!is_within(count, 0, static_cast<double>(max_elements)) ||
      !holds_finite(static_cast<double>(step))) {
    fail<ShapeError>("range: from {} to {} in steps of {} is past the limit of 2^42 elements",
                     start, limit, step);
  }
  return static_cast<Index>(count);
}

}  // namespace detail

/// `start, start + step, ...` up to but without `limit`. A step of 0, or one that leads away from
/// the limit, is a `ValueError`. With floats, rounding can put the last element on the limit.
template <OneOf<RealTypes> T, DeviceType Device = Cpu>
auto range(std::type_identity_t<T> start, std::type_identity_t<T> limit,
           std::type_identity_t<T> step = 1) {
  using namespace detail;
  const Index count = range_count<Compute<T>>(start, limit, step);
  return Access::tensor<Shape<dynamic>>(
      Value<Canonical<T>, Device>::counting("range", extents_of(count), start, step));
}

}  // namespace tfdsl
