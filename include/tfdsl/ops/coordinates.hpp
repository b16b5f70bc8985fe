#pragma once

// Indexing by coordinates: the last axis of a tensor of integers, with one for each leading axis of
// the tensor that they point into.

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/partition.hpp"
#include "tfdsl/ops/reduce.hpp"
#include "tfdsl/ops/scatter.hpp"

namespace tfdsl {
namespace detail {

template <class Coordinates>
inline constexpr int coordinate_count = static_cast<int>(code_at<Coordinates, -1>);

template <class S, class Coordinates>
inline constexpr bool has_axes_for = [] {
  if constexpr (Coordinates::rank == 0) {
    return false;
  } else {
    constexpr Index count = code_at<Coordinates, -1>;
    return count >= 1 && count <= S::rank && S::rank - count + Coordinates::rank - 1 <= max_rank;
  }
}();

template <class S, class Coordinates>
using RowsAt = Splice<S, 0, coordinate_count<Coordinates>, Without<Coordinates, -1>>;

template <class Device>
Value<Index, Device> rows_at(const char* op, const Extents& x,
                             const Value<Index, Device>& coordinates) {
  return positions_at(op, x.part(0, static_cast<int>(coordinates.extents.back())), coordinates);
}

/// `write(rows of x, positions)`, in the sizes of `x`.
template <class T, class Device, class Write>
Value<T, Device> written_at(const char* op, const Value<T, Device>& x,
                            const Value<Index, Device>& coordinates, const Extents& updates,
                            const Write& write) {
  const auto rows = flattened(x, static_cast<int>(coordinates.extents.back()));
  const auto positions = rows_at(op, x.extents, coordinates);
  check_updates(op, rows.extents, 0, positions, updates);
  return reshaped(write(rows, positions), x.extents);
}

template <class T, class Device>
Value<Index, Device> nonzero_coordinates(const Value<T, Device>& x) {
  using Indices = Value<Index, Device>;
  constexpr const char* name = "nonzero";
  const Indices positions = positions_in(name, converted<bool>(x));
  const auto per_axis = [&](const Extents& numbers) {
    const auto vector = Value<Index, Cpu>::make(name, extents_of(numbers.rank));
    std::ranges::copy(numbers, vector.writable());
    return Indices::from(vector);
  };
  const auto coordinate = [](auto position, auto stride, auto size) {
    using namespace formula;
    return call<FloorModulo>(call<FloorDivide>(position, stride), size);
  };
  return map_values<Index, Device>(name, coordinate,
                                   reshaped(positions, extents_of(positions.extents[0], 1)),
                                   per_axis(row_major(x.extents).strides), per_axis(x.extents));
}

}  // namespace detail

/// The last dimension of `Coordinates` is static, and from 1 to the rank of `S`.
template <class S, class Coordinates>
concept OneCoordinatePerLeadingAxis = detail::has_axes_for<S, Coordinates>;

/// [first K..., rest...] and coordinates of [dims..., K] give [dims..., rest...].
template <TensorType T, class S, class Device, OneOf<IntegerTypes> I, class Coordinates>
  requires OneCoordinatePerLeadingAxis<S, Coordinates>
auto gather_nd(const Tensor<T, S, Device>& x, const Tensor<I, Coordinates, Device>& coordinates) {
  using namespace detail;
  constexpr const char* name = "gather_nd";
  const auto& value = Access::value(x);
  return Access::tensor<RowsAt<S, Coordinates>>(
      gathered(name, flattened(value, coordinate_count<Coordinates>), 0,
               rows_at(name, value.extents, indices_of(coordinates))));
}

/// `x` with `updates` where `gather_nd` would read. Of equal coordinates, the last wins.
template <TensorType T, class S, class Device, OneOf<IntegerTypes> I, class Coordinates, class U,
          class Updates>
  requires SameDtype<T, U> && OneCoordinatePerLeadingAxis<S, Coordinates> &&
           ShapesAgree<detail::RowsAt<S, Coordinates>, Updates>
auto scatter_nd(const Tensor<T, S, Device>& x, const Tensor<I, Coordinates, Device>& coordinates,
                const Tensor<U, Updates, Device>& updates) {
  using namespace detail;
  constexpr const char* name = "scatter_nd";
  const auto write = [&](const auto& rows, const auto& positions) {
    return scattered(name, rows, 0, positions, Access::value(updates));
  };
  return Access::tensor<Normal<S>>(written_at(name, Access::value(x), indices_of(coordinates),
                                              Access::value(updates).extents, write));
}

/// As `scatter_nd`, but every update is added. On zeros, it is TensorFlow's `scatter_nd`.
template <OneOf<NumberTypes> T, class S, class Device, OneOf<IntegerTypes> I, class Coordinates,
          class U, class Updates>
  requires SameDtype<T, U> && OneCoordinatePerLeadingAxis<S, Coordinates> &&
           ShapesAgree<detail::RowsAt<S, Coordinates>, Updates>
auto scatter_nd_add(const Tensor<T, S, Device>& x,
                    const Tensor<I, Coordinates, Device>& coordinates,
                    const Tensor<U, Updates, Device>& updates) {
  using namespace detail;
  constexpr const char* name = "scatter_nd_add";
  const auto add = [&](const auto& rows, const auto& positions) {
    const ScatterSum<Canonical<T>, Device> sums{name, 0, rows.extents};
    return mapped<formula::Add>(name, rows, run(sums, Access::value(updates), positions));
  };
  return Access::tensor<Normal<S>>(written_at(name, Access::value(x), indices_of(coordinates),
                                              Access::value(updates).extents, add));
}

/// The `std::int64_t` coordinates of the elements that are not 0, in row-major order: [dynamic,
/// rank].
template <OneOf<PlainTypes> T, class S, class Device>
  requires RankAtLeast<S, 1>
auto nonzero(const Tensor<T, S, Device>& x) {
  using namespace detail;
  return Access::tensor<Shape<dynamic, S::rank>>(nonzero_coordinates(Access::value(x)));
}

/// The `std::int64_t` number of elements that are not 0, along the given axes or over all of them.
template <int... Axis, OneOf<PlainTypes> T, class S, class Device, bool Keep = false>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto count_nonzero(const Tensor<T, S, Device>& x, KeepDims<Keep> keep = {}) {
  return tfdsl::sum<Axis...>(cast<Index>(cast<bool>(x)), keep);
}

}  // namespace tfdsl
