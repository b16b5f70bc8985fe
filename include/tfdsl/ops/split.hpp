#pragma once

#include <array>
#include <cstddef>
#include <utility>
#include <vector>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/reshape.hpp"
#include "tfdsl/ops/slice.hpp"

namespace tfdsl {
namespace detail {

/// The array of `make(0), make(1), ...`.
template <Index Count, class Make>
auto array_of(const Make& make) {
  return [&]<Index... Each>(std::integer_sequence<Index, Each...>) {
    return std::array<decltype(make(0)), Count>{make(Each)...};
  }(std::make_integer_sequence<Index, Count>{});
}

template <class S, int Axis, Index Count>
inline constexpr bool divides_evenly = [] {
  const Index code = code_at<S, Axis>;
  const Index count = Count;
  return count > 0 && (!is_static_code(code) || code % count == 0);
}();

}  // namespace detail

/// `Count` is positive, and divides the size of `Axis` if that is static.
template <class S, int Axis, Index Count>
concept SplitsEvenly = detail::divides_evenly<S, Axis, Count>;

/// `Count` equal parts along `Axis`, in a `std::array`: `auto [q, k, v] = split<-1, 3>(x)`.
template <int Axis, Index Count, TensorType T, class S, class Device>
  requires AxisInRange<S, Axis> && SplitsEvenly<S, Axis, Count>
auto split(const Tensor<T, S, Device>& x) {
  using namespace detail;
  constexpr int axis = wrap_axis(Axis, S::rank);
  constexpr Index code = is_static_code(code_at<S, Axis>) ? code_at<S, Axis> / Count : dynamic_code;
  const auto& value = Access::value(x);
  const Index size = value.extents[axis] / Count;
  if (size * Count != value.extents[axis]) {
    fail<ShapeError>("split: axis {} of {} does not split into {} equal parts", axis,
                     Sizes{value.extents}, Count);
  }
  return array_of<Count>([&](Index part) {
    return Access::tensor<Resized<S, Axis, code>>(sliced("split", value, axis, part * size, size));
  });
}

/// A tensor for each position along `Axis`, without that axis: a `std::array` if its size is
/// static, and otherwise a `std::vector`.
template <int Axis = 0, TensorType T, class S, class Device>
  requires AxisInRange<S, Axis>
auto unstack(const Tensor<T, S, Device>& x) {
  using namespace detail;
  constexpr int axis = wrap_axis(Axis, S::rank);
  const auto& value = Access::value(x);
  const auto part = [&](Index position) {
    return Access::tensor<Without<S, Axis>>(
        extracted("unstack", value, layer_layout(value.extents, axis, position)));
  };
  if constexpr (is_static_code(code_at<S, Axis>)) {
    return array_of<code_at<S, Axis>>(part);
  } else {
    std::vector<decltype(part(0))> parts;
    parts.reserve(static_cast<std::size_t>(value.extents[axis]));
    for (Index i = 0; i < value.extents[axis]; ++i) parts.push_back(part(i));
    return parts;
  }
}

}  // namespace tfdsl
