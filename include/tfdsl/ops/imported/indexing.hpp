#pragma once

#include <cstddef>
#include <unordered_map>
#include <vector>

#include "tfdsl/core/fuse.hpp"
#include "tfdsl/ops/compare.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/scatter.hpp"
#include "tfdsl/ops/strided_slice.hpp"
#include "tfdsl/ops/to_device.hpp"

namespace tfdsl::imported {

/// Positions from the front of an axis of this size, where a negative index counts from its end.
template <class S, class Device>
auto wrapped(const Tensor<Index, S, Device>& indices, Index size) {
  return fuse([](auto index, auto all) { return where(index < 0, index + all, index); }, indices,
              size);
}

/// ONNX's Slice along one axis, which becomes `dynamic`. It is Python's `begin:end:step`, but that
/// a backward one that would begin before the axis begins at its first position.
template <int Axis, TensorType T, class S, class Device>
  requires AxisInRange<S, Axis>
auto strided(const Tensor<T, S, Device>& x, Index begin, Index end, Index step) {
  using namespace detail;
  Selection selection(Access::value(x).extents);
  for (int axis = 0; axis < wrap_axis(Axis, S::rank); ++axis) selection.take(whole_axis);
  selection.take(Slice{begin < -x.dim(Axis) ? 0 : begin, end, step});
  return Access::tensor<Resized<S, Axis, dynamic_code>>(
      extracted("strided", Access::value(x), selection.finish(), &selection.cuts));
}

/// A copy of the vector `x`, in which each update in turn makes `combine(element, update)` of the
/// element at its place. It reads the places on the CPU.
template <OneOf<RealTypes> T, class S, class Device, class Places, class Updates, class Combine>
  requires(S::rank == 1 && Places::rank == 1) && ShapesAgree<Places, Updates>
auto scatter_by(Tensor<T, S, Device> x, const Tensor<Index, Places, Device>& places,
                const Tensor<T, Updates, Device>& updates, const Combine& combine) {
  // No round has two updates of one element.
  std::vector<std::vector<Index>> rounds;
  std::unordered_map<Index, std::size_t> counts;
  for (Index update = 0; const Index place : places.to_vector()) {
    const std::size_t round = counts[place]++;
    (round < rounds.size() ? rounds[round] : rounds.emplace_back()).push_back(update++);
  }
  for (const std::vector<Index>& round : rounds) {
    const auto chosen = to<Device>(constant<Index, Shape<dynamic>>(round));
    const auto at = gather(places, chosen);
    x = scatter(x, at, combine(gather(x, at), gather(updates, chosen)));
  }
  return x;
}

}  // namespace tfdsl::imported
