#pragma once

#include <algorithm>

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tape/operation.hpp"
#include "tfdsl/core/tensor.hpp"

namespace tfdsl {
namespace detail {

constexpr Extents inverse_of(const Extents& order) {
  Extents inverse = order;
  for (int axis = 0; axis < order.rank; ++axis) inverse[static_cast<int>(order[axis])] = axis;
  return inverse;
}

template <class T, class Device>
struct Transpose {
  using V = Value<T, Device>;
  static constexpr const char* name = "transpose";
  static constexpr Keeps keeps{};
  static constexpr Slope slope = Slope::linear;
  Extents order;

  void explain(const Listener& tell) const { tell(op::Transpose{order}); }

  [[nodiscard]] V forward(const V& x) const {
    return x.copy_of("transpose", permuted_layout(x.extents, order));
  }

  bool to_batch(Batch& /*batch*/) {
    for (int axis = 0; axis < order.rank; ++axis) ++order[axis];
    order = order.splice(0, 0, extents_of(0));
    return true;
  }

  void backward(Backward& pass) const {
    pass.give(0, run(Transpose{inverse_of(order)}, V{pass.gradient()}));
  }
};

template <class T, class Device>
Value<T, Device> transposed(const Value<T, Device>& x, const Extents& order) {
  return std::ranges::is_sorted(order) ? x : run(Transpose<T, Device>{order}, x);
}

constexpr Extents last_two_swapped(int rank) {
  Extents order;
  while (order.rank < rank) order.push_back(order.rank);
  return order.with(rank - 2, rank - 1).with(rank - 1, rank - 2);
}

template <class T, class Device>
Value<T, Device> adjoint_of(const Value<T, Device>& x) {
  return conjugated(transposed(x, last_two_swapped(x.extents.rank)));
}

template <class S>
using MatricesTransposed = Decode<codes<S>.permuted(last_two_swapped(S::rank)), S>;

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
  return detail::Access::tensor<detail::Decode<detail::codes<S>.permuted(order), S>>(
      detail::transposed(detail::Access::value(x), order));
}

/// [..., M, N] -> [..., N, M].
template <TensorType T, class S, class Device>
  requires RankAtLeast<S, 2>
auto matrix_transpose(const Tensor<T, S, Device>& x) {
  return detail::Access::tensor<detail::MatricesTransposed<S>>(
      detail::transposed(detail::Access::value(x), detail::last_two_swapped(S::rank)));
}

/// The conjugate of `matrix_transpose`.
template <OneOf<NumberTypes> T, class S, class Device>
  requires RankAtLeast<S, 2>
auto adjoint(const Tensor<T, S, Device>& x) {
  return detail::Access::tensor<detail::MatricesTransposed<S>>(
      detail::adjoint_of(detail::Access::value(x)));
}

}  // namespace tfdsl
