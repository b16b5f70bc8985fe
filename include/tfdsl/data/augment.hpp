#pragma once

// Random changes to a batch, with a draw for each position of its first axis.

#include <cstdint>
#include <utility>

#include "tfdsl/core/tape/view.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/random.hpp"

namespace tfdsl {
namespace detail {

/// Joins a view of each sample. `choose(view, below)` is given the whole sample's, and `below(n)`
/// draws a number in [0, n).
template <class T, class Device, class Choose>
Value<T, Device> view_of_each(const char* op, Generator& generator, const Value<T, Device>& x,
                              const Extents& result, Choose choose) {
  return observed({op, {}}, [&] {
    const auto below = [&](Index bound) {
      return static_cast<Index>(Draw::below(generator, static_cast<std::uint64_t>(bound)));
    };
    PoolVector<Value<T, Device>> samples;
    for (Index i = 0; i < x.extents[0]; ++i) {
      Layout view = slice_layout(x.extents, 0, i, 1);
      view.extents = result.with(0, 1);
      choose(view, below);
      samples.push_back(extracted(op, x, view));
    }
    auto whole = samples.empty() ? Value<T, Device>::make(op, result) : joined(0, samples);
    return whole;
  });
}

template <class S, int... Size>
inline constexpr bool holds_crop = []<int... Axis>(std::integer_sequence<int, Axis...>) {
  return sizeof...(Size) > 0 && int{sizeof...(Size)} < S::rank &&
         ((Size >= 0 && (!is_static_code(codes<S>[Axis + 1]) || Size <= codes<S>[Axis + 1])) &&
          ...);
}(std::make_integer_sequence<int, sizeof...(Size)>{});

template <class S, int Axis>
inline constexpr bool is_within_sample = is_axis_of<S, Axis> && wrap_axis(Axis, S::rank) > 0;

}  // namespace detail

/// `Size...` fit in the axes that follow the first.
template <class S, int... Size>
concept CropFits = detail::holds_crop<S, Size...>;

/// An axis of `S`, but not the first.
template <class S, int Axis>
concept AxisWithinSample = detail::is_within_sample<S, Axis>;

/// A window of each sample at a random place: `random_crop<24, 24>(generator, images)` gives
/// [batch, 24, 24, channels].
template <int... Size, MutableGenerator G, TensorType T, class S, class Device>
  requires CropFits<S, Size...>
auto random_crop(G&& generator, const Tensor<T, S, Device>& x) {
  using namespace detail;
  constexpr int end = 1 + sizeof...(Size);
  const auto& value = Access::value(x);
  const Extents result = value.extents.splice(1, end, extents_of(Size...));
  for (int axis = 1; axis < end; ++axis) {
    if (result[axis] <= value.extents[axis]) continue;
    fail<ShapeError>("random_crop: {} does not fit in {}", Sizes{result}, Sizes{value.extents});
  }
  const auto shift = [&](Layout& view, const auto& below) {
    for (int axis = 1; axis < end; ++axis) {
      view.offset += below(value.extents[axis] - result[axis] + 1) * view.strides[axis];
    }
  };
  return Access::tensor<Splice<S, 1, end, Shape<Size...>>>(
      view_of_each("random_crop", generator, value, result, shift));
}

/// Reverses each sample along `Axis` with probability 1/2. For [batch, height, width, channels],
/// `random_flip<2>` swaps left and right.
template <int Axis, MutableGenerator G, TensorType T, class S, class Device>
  requires AxisWithinSample<S, Axis>
auto random_flip(G&& generator, const Tensor<T, S, Device>& x) {
  using namespace detail;
  const auto flip_some = [](Layout& view, const auto& below) {
    constexpr int axis = wrap_axis(Axis, S::rank);
    if (below(2) == 1 && view.extents[axis] > 0) flip(view, axis);
  };
  const auto& value = Access::value(x);
  return Access::tensor<Normal<S>>(
      view_of_each("random_flip", generator, value, value.extents, flip_some));
}

}  // namespace tfdsl
