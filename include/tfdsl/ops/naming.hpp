#pragma once

// Ops that change only what the type says about a tensor's dimensions.

#include <utility>

#include "tfdsl/core/tensor.hpp"

namespace tfdsl {
namespace detail {

template <class S, auto Name>
inline constexpr bool has_name = false;
template <auto... Dims, auto Name>
inline constexpr bool has_name<Shape<Dims...>, Name> = is_among<Tag<Name>, Tag<Dims>...>;

constexpr Extents replace_code(Extents dims, Index from, Index to) {
  for (int axis = 0; axis < dims.rank; ++axis) dims[axis] = dims[axis] == from ? to : dims[axis];
  return dims;
}

template <class To, class X>
auto retype(const char* op, X x) {
  check_sizes(op, Access::value(x).extents, codes<To>);
  return Access::tensor<To>(std::move(Access::value(x)));
}

}  // namespace detail

/// At least one dimension of the shape `S` is the name `Name`.
template <class S, auto Name>
concept HasDimensionNamed = detail::has_name<S, Name>;

/// Names, fixes or forgets any of the dimensions; static sizes are checked at run time. It does not
/// turn one name into another, which is more often a mistake: `rename_dim` does.
template <ShapeType To, TensorType T, class From, class Device>
  requires ShapesAgree<From, To>
auto with_shape(Tensor<T, From, Device> x) {
  return detail::retype<detail::Normal<To>>("with_shape", std::move(x));
}

/// `with_shape` for one axis: `with_dim<0, batch>(x)`, `with_dim<-1, 784>(x)`.
template <int Axis, auto Dim, TensorType T, class S, class Device>
  requires AxisInRange<S, Axis> && ShapesAgree<Shape<dimension<S, Axis>>, Shape<Dim>>
auto with_dim(Tensor<T, S, Device> x) {
  constexpr int axis = detail::wrap_axis(Axis, S::rank);
  return detail::retype<detail::Splice<S, axis, axis + 1, Shape<Dim>>>("with_dim", std::move(x));
}

/// Puts `To`, another name, `dynamic` or a checked size, wherever the name `From` stands.
template <auto From, auto To, TensorType T, class S, class Device>
  requires DimensionName<From> && HasDimensionNamed<S, From> && Dimension<To>
auto rename_dim(Tensor<T, S, Device> x) {
  using Change = Shape<From, To>;
  constexpr detail::Extents change = detail::codes<Change, S>;
  using Result =
      detail::Decode<detail::replace_code(detail::codes<S>, change[0], change[1]), S, Change>;
  return detail::retype<Result>("rename_dim", std::move(x));
}

}  // namespace tfdsl
