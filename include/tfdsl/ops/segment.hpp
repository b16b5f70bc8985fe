#pragma once

// Sums of the rows that share a segment id. The ids may come in any order.

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/checks.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/partition.hpp"

namespace tfdsl {
namespace detail {

template <class T, class Device>
Value<T, Device> segment_sums(const char* op, const Value<T, Device>& x,
                              const Value<Index, Device>& ids, Index count) {
  check_leading_sizes(op, x.extents, "segment ids", ids.extents);
  const Extents table = x.extents.splice(0, ids.extents.rank, extents_of(count));
  checked_count(op, table);
  check_indices(op, "segment id", ids, count, lowest<Index>);
  // The rows that are dropped go to one more segment.
  const auto own_or_spare = [](auto id, auto spare) {
    return select(id < formula::zero, spare, id);
  };
  const auto rows = map_values<Index, Device>(op, own_or_spare, ids, formula::Number<Index>{count});
  return sliced(op, run(ScatterSum<T, Device>{op, 0, table.with(0, count + 1)}, x, rows), 0, 0,
                count);
}

}  // namespace detail

/// [ids..., rest...] -> [count, rest...]. A row with a negative id is dropped.
template <OneOf<NumberTypes> T, class S, class Device, OneOf<IntegerTypes> I, class Dims>
  requires LeadingDimensionsAgree<S, Dims> && RankWithinLimit<S::rank - Dims::rank + 1>
auto unsorted_segment_sum(const Tensor<T, S, Device>& x, const Tensor<I, Dims, Device>& segment_ids,
                          IndexType auto count) {
  using namespace detail;
  return Access::tensor<SomeRows<S, Dims>>(segment_sums("unsorted_segment_sum", Access::value(x),
                                                        indices_of(segment_ids), to_index(count)));
}

/// The sums of the rows of `x` that `indices` names, with one id for each index. The result ends
/// with the largest id.
template <OneOf<NumberTypes> T, class S, class Device, OneOf<IntegerTypes> I, auto Count,
          OneOf<IntegerTypes> J, class Ids>
  requires RankAtLeast<S, 1> && ShapesAgree<Shape<Count>, Ids>
auto sparse_segment_sum(const Tensor<T, S, Device>& x,
                        const Tensor<I, Shape<Count>, Device>& indices,
                        const Tensor<J, Ids, Device>& segment_ids) {
  using namespace detail;
  constexpr const char* name = "sparse_segment_sum";
  const auto rows = indices_of(indices);
  const auto ids = indices_of(segment_ids);
  check_same_sizes(name, rows.extents, ids.extents);
  return Access::tensor<SomeRows<S, Ids>>(segment_sums(
      name, gathered(name, Access::value(x), 0, rows), ids, bound_of(name, "segment id", ids)));
}

}  // namespace tfdsl
