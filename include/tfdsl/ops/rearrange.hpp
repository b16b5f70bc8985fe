#pragma once

// Ops that move or repeat elements.

#include <array>
#include <cstddef>
#include <tuple>
#include <utility>

#include "tfdsl/core/operands.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/broadcast.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/search.hpp"
#include "tfdsl/ops/transpose.hpp"

namespace tfdsl {
namespace detail {

template <class T, class Device>
Value<T, Device> rolled(const char* op, const Value<T, Device>& x, int axis, Index shift) {
  const Index size = x.extents[axis];
  const Index moved = size == 0 ? 0 : formula::FloorModulo::scalar(shift, size);
  if (moved == 0) return x;
  return joined(axis, sliced(op, x, axis, size - moved, moved),
                sliced(op, x, axis, 0, size - moved));
}

template <class T, class Device>
Value<T, Device> repeated(const Value<T, Device>& x, int axis, Index count) {
  if (count < 0) fail<ValueError>("repeat: the count is negative: {}", count);
  const Extents& sizes = x.extents;
  const Extents to = extents_of(sizes.count(0, axis + 1), count, sizes.count(axis + 1, sizes.rank));
  checked_count("repeat", to);
  checked_count("repeat", extents_of(count, sizes[axis]));
  return reshaped(run(Broadcast<T, Device>{to.with(1, 1), to}, x),
                  sizes.with(axis, count * sizes[axis]));
}

/// Each position as many times as its count says.
template <class Device>
Value<Index, Device> repeated_positions(const Value<Index, Device>& counts, Index size) {
  constexpr const char* name = "repeat";
  if (counts.extents[0] != size) {
    fail<ShapeError>("{}: there are {} counts for {} positions", name, counts.extents[0], size);
  }
  check_indices(name, "count", counts, max_elements);
  const auto ends = scanned<false>(counts, 0, {});
  const Extents total = extents_of(size > 0 ? ends.element(size - 1) : 0);
  return searched(name, ends, Value<Index, Device>::counting(name, total), Side::right);
}

constexpr Extents order_with_moved(int rank, int from, int to) {
  Extents order;
  while (order.rank < rank) order.push_back(order.rank);
  return order.splice(from, from + 1, {}).splice(to, to, extents_of(from));
}

}  // namespace detail

/// Moves each element on by `shift` along `Axis`. Those that leave at one end come in at the other.
template <int Axis, TensorType T, class S, class Device>
  requires AxisInRange<S, Axis>
auto roll(const Tensor<T, S, Device>& x, IndexType auto shift) {
  using namespace detail;
  return Access::tensor<Normal<S>>(
      rolled("roll", Access::value(x), wrap_axis(Axis, S::rank), to_index(shift)));
}

/// Each position of `Axis`, which becomes `dynamic`, `count` times in a row: NumPy's `repeat`, and
/// PyTorch's `repeat_interleave`.
template <int Axis, TensorType T, class S, class Device>
  requires AxisInRange<S, Axis>
auto repeat(const Tensor<T, S, Device>& x, IndexType auto count) {
  using namespace detail;
  return Access::tensor<Resized<S, Axis, dynamic_code>>(
      repeated(Access::value(x), wrap_axis(Axis, S::rank), to_index(count)));
}

/// The same, but a static size stays static.
template <int Axis, Index Count, TensorType T, class S, class Device>
  requires AxisInRange<S, Axis> && (Count >= 0)
auto repeat(const Tensor<T, S, Device>& x) {
  using namespace detail;
  return Access::tensor<Resized<S, Axis, scaled_code(code_at<S, Axis>, Count)>>(
      repeated(Access::value(x), wrap_axis(Axis, S::rank), Count));
}

/// With a count for each position.
template <int Axis, TensorType T, class S, class Device, OneOf<IntegerTypes> I, class Counts>
  requires AxisInRange<S, Axis> && ShapesAgree<Shape<dimension<S, Axis>>, Counts>
auto repeat(const Tensor<T, S, Device>& x, const Tensor<I, Counts, Device>& counts) {
  using namespace detail;
  return Access::tensor<Resized<S, Axis, dynamic_code>>(
      gathered("repeat", Access::value(x), wrap_axis(Axis, S::rank),
               repeated_positions(indices_of(counts), x.dim(Axis))));
}

/// Axis `From` becomes axis `To`, and the others keep their order.
template <int From, int To, TensorType T, class S, class Device>
  requires AxesInRange<S, From, To>
auto move_axis(const Tensor<T, S, Device>& x) {
  using namespace detail;
  constexpr Extents order =
      order_with_moved(S::rank, wrap_axis(From, S::rank), wrap_axis(To, S::rank));
  return Access::tensor<Decode<codes<S>.permuted(order), S>>(transposed(Access::value(x), order));
}

/// A `std::array` of grids, each with an axis for each vector: in grid `k`, vector `k` runs along
/// axis `k`. That is PyTorch's order, and NumPy's with `indexing="ij"`.
template <TensorType T, class Device, auto... Dims>
  requires RankWithinLimit<sizeof...(Dims)>
auto meshgrid(const Tensor<T, Shape<Dims>, Device>&... vectors) {
  using namespace detail;
  const Extents whole = extents_of(vectors.size()...);
  auto grid = [&, axis = 0](const auto& vector) mutable {
    const Extents line = whole.reduced(~axis_bit(axis++), true);
    return Access::tensor<Normal<Shape<Dims...>>>(stretched(reshaped(vector, line), whole));
  };
  return std::array{grid(Access::value(vectors))...};
}

/// A `std::tuple` of the tensors, each stretched to the shape that they broadcast to.
template <TypedTensor... Xs, class Rule = detail::PlacementFlaw<Xs...>>
  requires detail::NoneBroken<Rule>
auto broadcast_arrays(const Xs&... tensors) {
  using namespace detail;
  const Input operands[] = {
      {&Access::value(tensors), stretchable_axes(codes<typename Xs::shape_type>)}...};
  const Extents whole = broadcast_extents("broadcast_arrays", operands);
  return std::tuple(Access::tensor<ShapeOf<Xs...>>(stretched(Access::value(tensors), whole))...);
}

}  // namespace tfdsl
