#pragma once

#include "tfdsl/core/operation.hpp"
#include "tfdsl/core/tensor.hpp"

namespace tfdsl {
namespace detail {

template <class T, class Device>
struct Transpose {
  using V = Value<T, Device>;
  static constexpr Keeps keeps{};
  Extents order;

  [[nodiscard]] V forward(const V& x) const {
    return x.copy_of("transpose",
                     {x.extents.permuted(order), row_major(x.extents).strides.permuted(order)});
  }

  void backward(Backward& pass) const {
    Extents inverse = order;
    for (int axis = 0; axis < order.rank; ++axis) inverse[static_cast<int>(order[axis])] = axis;
    pass.give(0, run(Transpose{inverse}, V{pass.gradient()}));
  }
};

template <int Rank, int... Axis>
inline constexpr Extents permutation = [] {
  Extents order = extents_of(wrap_axis(Axis, Rank)...);
  while (order.rank < Rank) order.push_back(Rank - 1 - order.rank);
  return order;
}();

}  // namespace detail

/// Axis `i` of the result is the `i`th of `Axis...`. With none given, the axes are reversed.
template <int... Axis, TensorType T, class S, class Device>
  requires(sizeof...(Axis) == 0 || OneIndexPerAxis<S, sizeof...(Axis)>) &&
          AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto transpose(const Tensor<T, S, Device>& x) {
  constexpr detail::Extents order = detail::permutation<S::rank, Axis...>;
  return detail::Access::tensor<detail::Decode<detail::codes<S>.permuted(order), S>>(detail::run(
      detail::Transpose<detail::Canonical<T>, Device>{order}, detail::Access::value(x)));
}

}  // namespace tfdsl
