#pragma once

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/creation.hpp"
#include "tfdsl/ops/gather.hpp"

namespace tfdsl {
namespace detail {

/// Whether each index equals each position of a new axis.
template <class Device>
Value<bool, Device> matches(const char* op, const Value<Index, Device>& indices, int axis,
                            Index depth) {
  const Extents column = indices.extents.splice(axis, axis, extents_of(1));
  const Extents row = column.reduced(~Axes{0}, true).with(axis, depth);
  checked_count(op, column.with(axis, depth));
  return mapped<formula::Equal>(op, reshaped(indices, column),
                                Value<Index, Device>::counting(op, row));
}

}  // namespace detail

/// 1 at each index along a new axis of the dimension `Depth`, and 0 elsewhere; an index outside it
/// gives only zeros. `size...` is that of a named or dynamic `Depth`.
template <OneOf<PlainTypes> T, auto Depth, int Axis = -1, OneOf<IntegerTypes> I, class S,
          class Device, IndexType... Size>
  requires Dimension<Depth> && NewAxisInRange<S, Axis> && RankWithinLimit<S::rank + 1> &&
           OneSizePerRunTimeDimension<Shape<Depth>, sizeof...(Size)>
auto one_hot(const Tensor<I, S, Device>& indices, Size... size) {
  using namespace detail;
  return Access::tensor<Inserted<S, Axis, Depth>>(
      cast_value<Canonical<T>>(matches("one_hot", indices_of(indices), wrap_axis(Axis, S::rank + 1),
                                       extents_for<Shape<Depth>>(size...)[0])));
}

}  // namespace tfdsl
