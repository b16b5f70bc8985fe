#pragma once

// Ops that deal out rows, and put them back together. A row is what remains of a tensor after the
// leading dimensions that its mask or its indices have.

#include <algorithm>
#include <cstddef>
#include <vector>

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/formula/rounding.hpp"
#include "tfdsl/ops/checks.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/scatter.hpp"

namespace tfdsl {
namespace detail {

/// The positions, in row-major order, at which `mask` holds.
template <class Device>
Value<Index, Device> positions_in(const char* op, const Value<bool, Device>& mask) {
  const auto ones = flattened(converted<Index>(mask));
  const auto positions =
      Value<Index, Device>::make(op, extents_of(fold<formula::Add>(ones, 1, 0, {}).element()));
  find_all(mask.on, mask.data(), mask.extents.count(), positions.writable());
  return positions;
}

/// For each of `count` ids, the positions at which `ids` has it.
template <class Device>
PoolVector<Value<Index, Device>> positions_by_id(const char* op, const Value<Index, Device>& ids,
                                                 Index count) {
  const auto positions = Value<Index, Device>::make(op, extents_of(ids.extents.count()));
  const auto ends = Value<Index, Device>::make(op, extents_of(count));
  sort_by_id(ids.on, ids.data(), ids.extents.count(), count, positions.writable(), ends.writable());
  const auto stops = Value<Index, Cpu>::from(ends);
  PoolVector<Value<Index, Device>> parts;
  for (Index id = 0, begin = 0; id < count; begin = stops.element(id++)) {
    parts.push_back(sliced(op, positions, 0, begin, stops.element(id) - begin));
  }
  return parts;
}

/// One more than the largest of `indices`, of which none may be negative.
template <class Device>
Index bound_of(const char* op, const char* noun, const Value<Index, Device>& indices) {
  check_indices(op, noun, indices, max_elements);
  return fold<formula::Maximum>(flattened(indices), 1, -1, {}).element() + 1;
}

template <class T, class Device>
Value<T, Device> stitched(const char* op, PoolVector<Value<Index, Device>> indices,
                          PoolVector<Value<T, Device>> parts) {
  if (indices.size() != parts.size()) {
    fail<ValueError>("{}: there are {} tensors of indices for {} of rows", op, indices.size(),
                     parts.size());
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    check_leading_sizes(op, parts[i].extents, "indices", indices[i].extents);
    parts[i] = flattened(parts[i], indices[i].extents.rank);
    indices[i] = flattened(indices[i]);
    check_same_but_along(op, 0, parts[0].extents, parts[i].extents);
  }
  const auto positions = joined(0, indices);
  const auto nothing = Value<T, Device>::filled(op, parts[0].extents.with(0, 1), {});
  return scattered_among(op, nothing, bound_of(op, "index", positions), positions,
                         joined(0, parts));
}

template <class T, class Device>
Value<T, Device> looked_up(const PoolVector<Value<T, Device>>& shards,
                           const Value<Index, Device>& ids) {
  constexpr const char* name = "embedding_lookup";
  const formula::Number<Index> count{std::ssize(shards)};
  Index total = 0;
  for (const auto& shard : shards) total += shard.extents[0];
  check_indices(name, "id", ids, total);
  const auto places =
      positions_by_id(name, mapped<formula::FloorModulo>(name, ids, count), count.value);
  const auto rows = mapped<formula::FloorDivide>(name, flattened(ids), count);
  PoolVector<Value<T, Device>> parts;
  for (Index home = 0; const auto& shard : shards) {
    if (const Index size = divide_up(total - home, count.value); shard.extents[0] != size) {
      fail<ShapeError>("{}: of {} rows in {} shards, shard {} must have {}, not {}", name, total,
                       count.value, home, size, shard.extents[0]);
    }
    parts.push_back(gathered(name, shard, 0,
                             gathered(name, rows, 0, places[static_cast<std::size_t>(home++)])));
  }
  return reshaped(stitched(name, places, parts), shards[0].extents.splice(0, 1, ids.extents));
}

/// [dynamic, what follows the dimensions of `Head` in `S`...].
template <class S, class Head>
using SomeRows = Splice<S, 0, Head::rank, Shape<dynamic>>;

}  // namespace detail

/// The rows of `x` at which `mask` holds, along one `dynamic` axis.
template <TensorType T, class S, class Device, OneOf<bool> B, class Mask>
  requires RankAtLeast<Mask, 1> && LeadingDimensionsAgree<S, Mask>
auto boolean_mask(const Tensor<T, S, Device>& x, const Tensor<B, Mask, Device>& mask) {
  using namespace detail;
  constexpr const char* name = "boolean_mask";
  check_leading_sizes(name, Access::value(x).extents, "mask", Access::value(mask).extents);
  return Access::tensor<SomeRows<S, Mask>>(gathered(name, flattened(Access::value(x), Mask::rank),
                                                    0, positions_in(name, Access::value(mask))));
}

/// A vector of `count` tensors: the `i`th holds, in their order, the rows whose partition is `i`.
template <TensorType T, class S, class Device, OneOf<IntegerTypes> I, class Dims>
  requires LeadingDimensionsAgree<S, Dims> && RankWithinLimit<S::rank - Dims::rank + 1>
auto dynamic_partition(const Tensor<T, S, Device>& x, const Tensor<I, Dims, Device>& partitions,
                       IndexType auto count) {
  using namespace detail;
  constexpr const char* name = "dynamic_partition";
  constexpr Index most = Index{1} << 20;
  if (count < 1 || to_index(count) > most) {
    fail<ValueError>("{}: the count must be in [1, {}], not {}", name, most, count);
  }
  const auto ids = indices_of(partitions);
  check_leading_sizes(name, Access::value(x).extents, "partitions", ids.extents);
  check_indices(name, "partition", ids, to_index(count));
  const auto rows = flattened(Access::value(x), Dims::rank);
  std::vector<Tensor<Canonical<T>, SomeRows<S, Dims>, Device>> parts;
  for (const auto& positions : positions_by_id(name, ids, to_index(count))) {
    parts.push_back(Access::tensor<SomeRows<S, Dims>>(gathered(name, rows, 0, positions)));
  }
  return parts;
}

/// Puts the rows of each of `parts` where its `indices` say. The result ends with the largest
/// index. Of equal indices the last wins, and a row that none names is zero.
template <TensorRange Indices, TensorRange Parts, class I = detail::ItemOf<Indices>,
          class X = detail::ItemOf<Parts>>
  requires OneOf<typename I::value_type, IntegerTypes> &&
           SameDevice<typename I::device_type, typename X::device_type> &&
           LeadingDimensionsAgree<typename X::shape_type, typename I::shape_type> &&
           RankWithinLimit<X::rank - I::rank + 1>
auto dynamic_stitch(const Indices& indices, const Parts& parts) {
  using namespace detail;
  PoolVector<Value<Index, typename X::device_type>> positions;
  for (const I& each : indices) positions.push_back(indices_of(each));
  return Access::tensor<SomeRows<typename X::shape_type, typename I::shape_type>>(
      stitched("dynamic_stitch", std::move(positions), values_of("dynamic_stitch", parts)));
}

/// `gather` from a table that is dealt out over `n` shards: row `id` is row `id / n` of shard
/// `id % n`. Each shard's gradient is held as the rows that were read.
template <TensorRange Shards, OneOf<IntegerTypes> I, class Dims, class Device,
          class X = detail::ItemOf<Shards>>
  requires SameDevice<typename X::device_type, Device> && RankAtLeast<typename X::shape_type, 1> &&
           RankWithinLimit<X::rank - 1 + Dims::rank>
auto embedding_lookup(const Shards& shards, const Tensor<I, Dims, Device>& ids) {
  using namespace detail;
  return Access::tensor<Splice<typename X::shape_type, 0, 1, Dims>>(
      looked_up(values_of("embedding_lookup", shards), indices_of(ids)));
}

}  // namespace tfdsl
