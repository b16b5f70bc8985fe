#pragma once

// Writing at indices. Each op gives a new tensor. Of equal indices, the last wins.

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/broadcast.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/creation.hpp"
#include "tfdsl/ops/gather.hpp"

namespace tfdsl {
namespace detail {

/// As a gather from `x` and `rows` joined, so that a row that is overwritten gets no gradient.
/// `sources` says where each position of the result comes from unless one of the `indices` names
/// it.
template <class T, class Device>
Value<T, Device> overwritten(const char* op, const Value<T, Device>& x, int axis,
                             const Value<Index, Device>& sources,
                             const Value<Index, Device>& indices, const Value<T, Device>& rows) {
  const Index count = indices.extents.count();
  invert_indices(x.on, indices.data(), count, x.extents[axis], sources.writable(),
                 sources.extents.count());
  return gathered(op, joined(axis, x, reshaped(rows, x.extents.with(axis, count))), axis, sources);
}

template <class T, class Device>
Value<T, Device> scattered(const char* op, const Value<T, Device>& x, int axis,
                           const Value<Index, Device>& indices, const Value<T, Device>& rows) {
  return overwritten(op, x, axis, Value<Index, Device>::counting(op, extents_of(x.extents[axis])),
                     indices, rows);
}

/// `count` rows, each that of `background` unless one of the `indices` names it.
template <class T, class Device>
Value<T, Device> scattered_among(const char* op, const Value<T, Device>& background, Index count,
                                 const Value<Index, Device>& indices,
                                 const Value<T, Device>& rows) {
  return overwritten(op, background, 0, Value<Index, Device>::filled(op, extents_of(count), 0),
                     indices, rows);
}

template <class Device>
void check_updates(const char* op, const Extents& x, int axis, const Value<Index, Device>& indices,
                   const Extents& updates) {
  if (const Extents wanted = x.splice(axis, axis + 1, indices.extents); wanted != updates) {
    fail<ShapeError>("{}: the updates must have sizes {}, not {}", op, Sizes{wanted},
                     Sizes{updates});
  }
  check_indices(op, "index", indices, x[axis]);
}

/// The row-major position among `whole` of each of `coordinates`, [..., rank of `whole`].
template <class Device>
Value<Index, Device> positions_at(const char* op, const Extents& whole,
                                  const Value<Index, Device>& coordinates) {
  const int last = coordinates.extents.rank - 1;
  auto positions = Value<Index, Device>::filled(op, coordinates.extents.with(last, 1), 0);
  for (int axis = 0; axis < whole.rank; ++axis) {
    const auto coordinate = sliced(op, coordinates, last, axis, 1);
    check_indices(op, "coordinate", coordinate, whole[axis]);
    const auto extend = [](auto flat, auto size, auto own) { return flat * size + own; };
    positions = map_values<Index, Device>(op, extend, positions,
                                          formula::Number<Index>{whole[axis]}, coordinate);
  }
  return reshaped(positions, coordinates.extents.part(0, last));
}

template <class T, class Device>
Value<T, Device> densified(const Value<Index, Device>& coordinates, const Value<T, Device>& values,
                           const Value<T, Device>& background, const Extents& whole) {
  constexpr const char* name = "sparse_to_dense";
  const Index count = checked_count(name, whole);
  check_sizes(name, coordinates.extents, extents_of(dynamic_code, whole.rank));
  if (values.extents.rank > 0) check_sizes(name, values.extents, coordinates.extents.part(0, 1));
  const auto positions = positions_at(name, whole, coordinates);
  return reshaped(scattered_among(name, flattened(background), count, positions,
                                  stretched(values, positions.extents)),
                  whole);
}

template <class S, int Axis, class Dims, class Updates, int Place = wrap_axis(Axis, S::rank)>
inline constexpr bool updates_fit = [] {
  if constexpr (S::rank - 1 + Dims::rank == Updates::rank) {
    return shapes_match<Splice<S, Place, Place + 1, Dims>, Updates>;
  } else {
    return false;
  }
}();

template <class Coordinates, class Values, class S>
inline constexpr bool is_sparse_form_of = shapes_match<Coordinates, Shape<dynamic, S::rank>> &&
                                          Values::rank <= 1 && begins_with<Coordinates, Values>;

}  // namespace detail

/// `Updates` is the shape that `gather<Axis>` gives for `S` and indices of the shape `Dims`.
template <class S, int Axis, class Dims, class Updates>
concept OneUpdatePerIndex = detail::updates_fit<S, Axis, Dims, Updates>;

/// `Coordinates` is [N, rank of `S`], and `Values` is [N] or a scalar.
template <class Coordinates, class Values, class S>
concept OneCoordinatePerValueAndAxis = detail::is_sparse_form_of<Coordinates, Values, S>;

/// `x` with `updates` at the positions along `Axis` that `indices` names: the inverse of `gather`.
template <int Axis = 0, TensorType T, class S, class Device, OneOf<IntegerTypes> I, class Dims,
          class U, class Updates>
  requires SameDtype<T, U> && AxisInRange<S, Axis> && OneUpdatePerIndex<S, Axis, Dims, Updates>
auto scatter(const Tensor<T, S, Device>& x, const Tensor<I, Dims, Device>& indices,
             const Tensor<U, Updates, Device>& updates) {
  using namespace detail;
  constexpr int axis = wrap_axis(Axis, S::rank);
  const auto positions = indices_of(indices);
  check_updates("scatter", Access::value(x).extents, axis, positions,
                Access::value(updates).extents);
  return Access::tensor<Normal<S>>(
      scattered("scatter", Access::value(x), axis, positions, Access::value(updates)));
}

/// As `scatter`, but every update is added.
template <int Axis = 0, OneOf<NumberTypes> T, class S, class Device, OneOf<IntegerTypes> I,
          class Dims, class U, class Updates>
  requires SameDtype<T, U> && AxisInRange<S, Axis> && OneUpdatePerIndex<S, Axis, Dims, Updates>
auto scatter_add(const Tensor<T, S, Device>& x, const Tensor<I, Dims, Device>& indices,
                 const Tensor<U, Updates, Device>& updates) {
  using namespace detail;
  const ScatterSum<Canonical<T>, Device> sums{"scatter_add", wrap_axis(Axis, S::rank),
                                              Access::value(x).extents};
  const auto positions = indices_of(indices);
  check_updates(sums.name, sums.table, sums.axis, positions, Access::value(updates).extents);
  return Access::tensor<Normal<S>>(mapped<formula::Add>(
      sums.name, Access::value(x), run(sums, Access::value(updates), positions)));
}

/// `x` with `updates` where `take_along_axis` would read.
template <int Axis, TensorType T, class S, class Device, OneOf<IntegerTypes> I, class Dims, class U,
          class Updates>
  requires SameDtype<T, U> && AxisInRange<S, Axis> && OtherDimensionsAgree<Axis, S, Dims> &&
           ShapesAgree<Dims, Updates>
auto put_along_axis(const Tensor<T, S, Device>& x, const Tensor<I, Dims, Device>& indices,
                    const Tensor<U, Updates, Device>& updates) {
  using namespace detail;
  constexpr const char* name = "put_along_axis";
  const auto& value = Access::value(x);
  constexpr int axis = wrap_axis(Axis, S::rank);
  check_same_but_along(name, axis, value.extents, Access::value(indices).extents);
  const auto positions = flat_positions(name, value.extents, axis, indices_of(indices));
  check_same_sizes(name, positions.extents, Access::value(updates).extents);
  return Access::tensor<Normal<S>>(reshaped(
      scattered(name, flattened(value), 0, positions, Access::value(updates)), value.extents));
}

/// A tensor of the shape `S` that holds `values` at `coordinates`, and `background` elsewhere.
/// `sizes...` are the run-time dimensions of `S`.
template <ShapeType S, OneOf<IntegerTypes> I, class Coordinates, class Device, TensorType T,
          class Values, class U, IndexType... Sizes>
  requires SameDtype<T, U> && OneCoordinatePerValueAndAxis<Coordinates, Values, S> &&
           OneSizePerRunTimeDimension<S, sizeof...(Sizes)>
auto sparse_to_dense(const Tensor<I, Coordinates, Device>& coordinates,
                     const Tensor<T, Values, Device>& values,
                     const Tensor<U, Shape<>, Device>& background, Sizes... sizes) {
  using namespace detail;
  return Access::tensor<Normal<S>>(densified(indices_of(coordinates), Access::value(values),
                                             Access::value(background), extents_for<S>(sizes...)));
}

}  // namespace tfdsl
