#pragma once

// Equal elements keep their order, and NaN is the largest. Positions are `std::int64_t`.

#include "tfdsl/core/reflection.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/argmax.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/slice.hpp"

namespace tfdsl {

/// The direction in which `sort` and `argsort` sort. NaN counts as the largest value.
enum class Order {
  ascending,   ///< The smallest comes first.
  descending,  ///< The largest comes first.
};

/// The result of `top_k`: two tensors with the shape of its input, but `k` along the last axis.
template <TypedTensor Values, TypedTensor Indices>
struct TopK {
  /// The `k` largest elements of each row, in descending order.
  Values values;
  /// The `std::int64_t` position of each value along the last axis of the input.
  Indices indices;
  TFDSL_FIELDS(TopK, values, indices);
};

namespace detail {

template <class T, class Device>
struct SortPositions {
  using Gradient = None;
  const char* name;
  int axis;
  Index kept;
  Order order;

  [[nodiscard]] Value<Index, Device> forward(const Value<T, Device>& x) const {
    auto result = Value<Index, Device>::make(name, x.extents.with(axis, kept));
    sort_positions(x.on, lines_of(x, axis, result), kept, order == Order::descending);
    return result;
  }

  bool to_batch(Batch& batch) {
    ++axis;
    return batch.stretch();
  }
};

template <class T, class Device>
Value<Index, Device> sorted_positions(const char* op, const Value<T, Device>& x, int axis,
                                      Order order) {
  return run(SortPositions<T, Device>{op, axis, x.extents[axis], order}, x);
}

template <class T, class Device>
Value<Index, Device> largest_positions(const Value<T, Device>& x, Index count) {
  if (count < 0 || count > x.extents.back()) {
    fail<ValueError>("top_k: k must be in [0, {}] for {}, not {}", x.extents.back(),
                     Sizes{x.extents}, count);
  }
  return run(SortPositions<T, Device>{"top_k", x.extents.rank - 1, count, Order::descending}, x);
}

template <class S, class T, class Device>
auto largest_of(const Value<T, Device>& x, Index count) {
  constexpr int last = S::rank - 1;
  const auto positions = largest_positions(x, count);
  return TopK<Tensor<T, S, Device>, Tensor<Index, S, Device>>{
      Access::tensor<S>(taken_along("top_k", x, last, positions)), Access::tensor<S>(positions)};
}

}  // namespace detail

/// The positions along `Axis` that would sort `x`.
template <int Axis = -1, OneOf<RealTypes> T, class S, class Device>
  requires AxisInRange<S, Axis>
auto argsort(const Tensor<T, S, Device>& x, Order order = Order::ascending) {
  using namespace detail;
  return Access::tensor<Normal<S>>(
      sorted_positions("argsort", Access::value(x), wrap_axis(Axis, S::rank), order));
}

/// The elements sorted along `Axis`. The sort is stable, and NaN counts as the largest value.
template <int Axis = -1, OneOf<RealTypes> T, class S, class Device>
  requires AxisInRange<S, Axis>
auto sort(const Tensor<T, S, Device>& x, Order order = Order::ascending) {
  using namespace detail;
  constexpr int axis = wrap_axis(Axis, S::rank);
  const auto& value = Access::value(x);
  return Access::tensor<Normal<S>>(
      taken_along("sort", value, axis, sorted_positions("sort", value, axis, order)));
}

/// The `k` largest along the last axis, which becomes `dynamic`, from the largest down.
template <OneOf<RealTypes> T, class S, class Device>
  requires RankAtLeast<S, 1>
auto top_k(const Tensor<T, S, Device>& x, IndexType auto k) {
  using namespace detail;
  return largest_of<Resized<S, -1, dynamic_code>>(Access::value(x), to_index(k));
}

/// The same, with a static size.
template <Index K, OneOf<RealTypes> T, class S, class Device>
  requires RankAtLeast<S, 1> && SliceInRange<S, -1, 0, K>
auto top_k(const Tensor<T, S, Device>& x) {
  return detail::largest_of<detail::Resized<S, -1, K>>(detail::Access::value(x), K);
}

}  // namespace tfdsl
