#pragma once

// Pooling to a given size, over the one to three spatial axes of [batch, spatial..., channels]. As
// in PyTorch, window `i` of `to` spans from `floor(i * from / to)` up to `ceil((i + 1) * from /
// to)`.

#include <algorithm>

#include "tfdsl/ops/reduce.hpp"
#include "tfdsl/ops/upsample.hpp"

namespace tfdsl {
namespace detail {

/// `reduce(windows, is_own, axes, sizes)` for each spatial axis in turn, where the taps have an
/// axis of their own. A short window repeats its last pixel, at which `is_own` is false.
template <class T, class Device, class Reduce>
Value<T, Device> pooled_to(const char* op, Value<T, Device> x, const PerAxis& size,
                           const Reduce& reduce) {
  for (int axis = 1; axis < x.extents.rank - 1; ++axis) {
    const Index from = x.extents[axis];
    const Index to = size.values[axis - 1];
    check_resize(op, x.extents, axis, to);
    checked_count(op, extents_of(from, to));
    if (from == to) continue;
    const Index taps = from % to == 0 ? from / to : std::min(from / to + 2, from);
    const auto pixels = Value<Index, Cpu>::make(op, extents_of(to, taps));
    const auto is_own = Value<bool, Cpu>::make(
        op, x.extents.reduced(~Axes{0}, true).splice(axis, axis + 1, pixels.extents));
    for (Index place = 0; place < to * taps; ++place) {
      const Index pixel = place / taps * from / to + place % taps;
      const Index end = divide_up((place / taps + 1) * from, to);
      pixels.writable()[place] = std::min(pixel, end - 1);
      is_own.writable()[place] = pixel < end;
    }
    x = reduce(gathered(op, x, axis, Value<Index, Device>::from(pixels)),
               Value<bool, Device>::from(is_own), axis_bit(axis + 1), x.extents.with(axis, to));
  }
  return x;
}

template <class S, PerAxis Size>
using PooledTo = Decode<codes<S>.splice(1, S::rank - 1, sizes_of(Size, S::rank - 2)), S>;

}  // namespace detail

/// `adaptive_avg_pool<7>(x)`, or `adaptive_avg_pool<PerAxis{1, 8}>(x)`.
template <PerAxis Size, OneOf<FloatTypes> T, class S, class Device>
  requires HasBatchSpatialAndChannelAxes<S> && OnePositivePerSpatialAxis<Size, S>
auto adaptive_avg_pool(const Tensor<T, S, Device>& x) {
  using namespace detail;
  static constexpr const char* name = "adaptive_avg_pool";
  const auto average = [](const auto& windows, const auto& is_own, Axes taps,
                          const Extents& sizes) {
    const auto counts =
        summed(converted<Compute<T>>(is_own), taps, is_own.extents.reduced(taps, false));
    return mapped<formula::Divide>(name, summed(masked(name, is_own, windows), taps, sizes),
                                   counts);
  };
  return Access::tensor<PooledTo<S, Size>>(
      cast_value<T>(pooled_to(name, cast_value<Compute<T>>(Access::value(x)), Size, average)));
}

/// NaN wins. Equal maxima share the gradient, though not always evenly.
template <PerAxis Size, OneOf<RealTypes> T, class S, class Device>
  requires HasBatchSpatialAndChannelAxes<S> && OnePositivePerSpatialAxis<Size, S>
auto adaptive_max_pool(const Tensor<T, S, Device>& x) {
  using namespace detail;
  using C = Compute<T>;
  const auto largest = [](const auto& windows, const auto& /*is_own*/, Axes taps,
                          const Extents& sizes) {
    return reduced_by<Extreme<formula::Maximum, C, Device>>(windows, taps, sizes);
  };
  return Access::tensor<PooledTo<S, Size>>(cast_value<Canonical<T>>(
      pooled_to("adaptive_max_pool", cast_value<C>(Access::value(x)), Size, largest)));
}

}  // namespace tfdsl
