#pragma once

// Moves blocks of the spatial axes of [batch, spatial..., channels] into the batch, and back. The
// new batch is ordered by the position within a block, and then by the old batch.

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/reshape.hpp"
#include "tfdsl/ops/slice.hpp"
#include "tfdsl/ops/transpose.hpp"
#include "tfdsl/types/window.hpp"

namespace tfdsl {
namespace detail {

/// A tensor whose spatial sizes are multiples of the blocks', in its two arrangements.
struct Blocks {
  /// [batch, (blocks, block)..., channels].
  Extents cut;
  /// Takes that to [block..., batch, blocks..., channels].
  Extents order;
  Extents folded;

  constexpr Blocks(const PerAxis& block, const Extents& space)
      : cut(extents_of(space[0])), folded(space) {
    const int axes = space.rank - 2;
    for (int axis = 0; axis < axes; ++axis) {
      cut.push_back(folded[axis + 1] /= block.values[axis]);
      cut.push_back(block.values[axis]);
      order.push_back(2 * axis + 2);
      folded[0] *= block.values[axis];
    }
    cut.push_back(space.back());
    order.push_back(0);
    for (int axis = 0; axis <= axes; ++axis) order.push_back(2 * axis + 1);
  }
};

template <class T, class Device>
Value<T, Device> space_folded(Value<T, Device> x, const PerAxis& block, const Padding& padding) {
  constexpr const char* name = "space_to_batch";
  const Extents sizes = sizes_of(block, x.extents.rank - 2);
  for (int axis = 0; axis < sizes.rank; ++axis) {
    x = padded(name, x, axis + 1, padding.before.values[axis], padding.after.values[axis]);
    if (x.extents[axis + 1] % sizes[axis] == 0) continue;
    fail<ShapeError>("{}: axis {} of {}, as padded, is no multiple of {}", name, axis + 1,
                     Sizes{x.extents}, sizes[axis]);
  }
  checked_count(name, sizes.splice(0, 0, extents_of(x.extents[0])));
  const Blocks blocks(block, x.extents);
  return reshaped(transposed(reshaped(x, blocks.cut), blocks.order), blocks.folded);
}

template <class T, class Device>
Value<T, Device> space_unfolded(Value<T, Device> x, const PerAxis& block, const Padding& crop) {
  constexpr const char* name = "batch_to_space";
  const Extents sizes = sizes_of(block, x.extents.rank - 2);
  if (x.extents[0] % checked_count(name, sizes) != 0) {
    fail<ShapeError>("{}: the batch of {} is no multiple of {}", name, Sizes{x.extents},
                     sizes.count());
  }
  Extents space = x.extents.with(0, x.extents[0] / sizes.count());
  for (int axis = 0; axis < sizes.rank; ++axis) {
    space[axis + 1] = checked_count(name, extents_of(space[axis + 1], sizes[axis]));
  }
  const Blocks blocks(block, space);
  x = reshaped(transposed(reshaped(x, blocks.cut.permuted(blocks.order)), inverse_of(blocks.order)),
               space);
  for (int axis = 0; axis < sizes.rank; ++axis) {
    x = sliced(name, x, axis + 1, crop.before.values[axis],
               space[axis + 1] - margins_of(crop, axis));
  }
  return x;
}

/// Rank 0 if static sizes do not divide.
constexpr Extents folded_codes(Extents dims, const PerAxis& block, const Padding& padding) {
  for (int axis = 0; axis < dims.rank - 2; ++axis) {
    Index& code = dims[axis + 1] = scaled_code(dims[axis + 1], 1, margins_of(padding, axis));
    if (is_static_code(code) && code % block.values[axis] != 0) return {};
    if (is_static_code(code)) code /= block.values[axis];
    dims[0] = scaled_code(dims[0], block.values[axis]);
  }
  return dims;
}

constexpr Extents unfolded_codes(Extents dims, const PerAxis& block, const Padding& crop) {
  for (int axis = 0; axis < dims.rank - 2; ++axis) {
    if (is_static_code(dims[axis + 1]) &&
        dims[axis + 1] * block.values[axis] < margins_of(crop, axis))
      return {};
    if (is_static_code(dims[0]) && dims[0] % block.values[axis] != 0) return {};
    dims[axis + 1] = scaled_code(dims[axis + 1], block.values[axis], -margins_of(crop, axis));
    dims[0] = is_static_code(dims[0]) ? dims[0] / block.values[axis] : dynamic_code;
  }
  return dims;
}

template <PerAxis Block, Padding Margins, class S, bool ToBatch>
inline constexpr bool blocks_fit =
    Block.count > 0 && fits(Block, S::rank - 2, 1) && fits(Margins, S::rank - 2) && !Margins.is_same
    && (ToBatch ? folded_codes : unfolded_codes)(codes<S>, Block, Margins).rank > 0;

}  // namespace detail

/// The blocks are positive, the margins are explicit, and the static sizes divide evenly.
template <PerAxis Block, Padding Margins, class S, bool ToBatch>
concept BlocksFit = detail::blocks_fit<Block, Margins, S, ToBatch>;

/// After padding with zeros, each spatial size is divided by its block's.
template <PerAxis Block, Padding Margins = Padding{}, TensorType T, class S, class Device>
  requires HasBatchSpatialAndChannelAxes<S> && BlocksFit<Block, Margins, S, true>
auto space_to_batch(const Tensor<T, S, Device>& x) {
  using namespace detail;
  return Access::tensor<Decode<folded_codes(codes<S>, Block, Margins), S>>(
      space_folded(Access::value(x), Block, Margins));
}

/// The inverse, which then cuts the margins off.
template <PerAxis Block, Padding Margins = Padding{}, TensorType T, class S, class Device>
  requires HasBatchSpatialAndChannelAxes<S> && BlocksFit<Block, Margins, S, false>
auto batch_to_space(const Tensor<T, S, Device>& x) {
  using namespace detail;
  return Access::tensor<Decode<unfolded_codes(codes<S>, Block, Margins), S>>(
      space_unfolded(Access::value(x), Block, Margins));
}

}  // namespace tfdsl
