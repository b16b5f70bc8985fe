#pragma once

// Ops that give the same elements other dimensions. None of them copies, and none leaves an rvalue
// holding on to its buffer.

#include <algorithm>
#include <cstddef>
#include <utility>

#include "tfdsl/core/tape/operation.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/creation.hpp"
#include "tfdsl/types/reshape_rules.hpp"

namespace tfdsl {
namespace detail {

template <class T, class Device>
struct Reshape {
  using V = Value<T, Device>;
  static constexpr const char* name = "reshape";
  static constexpr Keeps keeps{};
  static constexpr Slope slope = Slope::linear;
  Extents to;

  static void explain(const Listener& tell) { tell(op::Reshape{}); }

  [[nodiscard]] V forward(const V& x) const { return {{x.buffer, {}, to}}; }

  bool to_batch(Batch& batch) {
    to = batch.of(to);
    return true;
  }

  static void backward(Backward& pass) {
    pass.give(0, run(Reshape{pass.input(0).extents}, V{pass.gradient()}));
  }
};

template <class T, class Device>
Value<T, Device> reshaped(const Value<T, Device>& x, const Extents& to) {
  return x.extents == to ? x : run(Reshape<T, Device>{to}, x);
}

/// `x` with one axis in place of its first `count`.
template <class T, class Device>
Value<T, Device> flattened(const Value<T, Device>& x, int count) {
  return reshaped(x, x.extents.splice(0, count, extents_of(x.extents.count(0, count))));
}

template <class T, class Device>
Value<T, Device> flattened(const Value<T, Device>& x) {
  return flattened(x, x.extents.rank);
}

/// The sizes of the dimensions `dims`: the shared names' from `from`, the others' `given`.
inline Extents reshape_extents(const Extents& from, const Extents& dims, const Extents& sources,
                               const Extents& given) {
  Extents to = dims;
  for (int axis = 0; axis < to.rank && given.rank != count_run_time(dims); ++axis) {
    if (sources[axis] != no_source) to[axis] = from[static_cast<int>(sources[axis])];
  }
  if (given.rank == count_run_time(to)) {
    to = with_sizes(to, given);
    if (std::ranges::count(to, dynamic_code) == 1) to = infer_size("reshape", to, from.count());
  } else {
    // The names are left out of the count, so that an empty batch leaves it to be inferred.
    Extents rest = from;
    Extents open = dims;
    for (int axis = 0; axis < to.rank; ++axis) {
      if (sources[axis] != no_source) open[axis] = rest[static_cast<int>(sources[axis])] = 1;
    }
    open = infer_size("reshape", open, rest.count());
    to = best_known(open, to);
  }
  if (checked_count("reshape", to) != from.count()) {
    fail<ShapeError>("reshape: {} holds {} values, but {} holds {}", Sizes{from}, from.count(),
                     Sizes{to}, to.count());
  }
  const auto same_count = [](const Extents& a, const Extents& b) { return a.count() == b.count(); };
  bool names_stay = parts_before_names(from, to, sources, same_count);
  for (int axis = 0; axis < to.rank; ++axis) {
    names_stay &= sources[axis] == no_source || to[axis] == from[static_cast<int>(sources[axis])];
  }
  if (!names_stay) {
    fail<ShapeError>("reshape: a named dimension changes its size or place: {} to {}", Sizes{from},
                     Sizes{to});
  }
  return to;
}

inline Extents split_extents(const Extents& from, int axis, const Extents& dims,
                             const Extents& given) {
  Extents parts = dims;
  if (given.rank == count_run_time(dims)) {
    parts = with_sizes(dims, given);
  } else {
    if (given.rank == 1) parts[0] = checked_count("split_axis", given);
    parts = infer_size("split_axis", parts, from[axis]);
  }
  if (checked_count("split_axis", parts) != from[axis]) {
    fail<ShapeError>("split_axis: axis {} of {} does not split into {}", axis, Sizes{from},
                     Sizes{parts});
  }
  return from.splice(axis, axis + 1, parts);
}

/// `x` with `Middle`, of sizes `middle`, in place of the `Count` axes from `First`.
template <int First, int Count, class Middle, class T, class S, class Device>
auto splice_axes(Tensor<T, S, Device>& x, const Extents& middle) {
  const auto value = Access::take(x);
  return Access::tensor<Splice<S, First, First + Count, Middle>>(
      reshaped(value, value.extents.splice(First, First + Count, middle)));
}

template <class S, int Axis>
inline constexpr bool has_next_axis = is_axis_of<S, Axis> && wrap_axis(Axis, S::rank) + 1 < S::rank;

}  // namespace detail

/// `Axis` is an axis of `S` other than the last, so that `merge_axes` can join it with the next.
template <class S, int Axis>
concept HasNextAxis = detail::has_next_axis<S, Axis>;

/// A name that the input has takes its size from there, and must keep its place among the elements.
/// `sizes...` are the other run-time dimensions; a single `dynamic` one is inferred, and so is a
/// size given as -1.
template <ShapeType To, TensorType T, class From, class Device, IndexType... Sizes>
  requires SameElementCount<From, To> && NamesKeepTheirPlace<From, To> &&
           AllSizesKnown<From, To, sizeof...(Sizes)>
auto reshape(Tensor<T, From, Device> x, Sizes... sizes) {
  const auto value = detail::Access::take(x);
  return detail::Access::tensor<detail::Normal<To>>(detail::reshaped(
      value,
      detail::reshape_extents(value.extents, detail::codes<To>, detail::reshape_sources<From, To>,
                              detail::extents_of(sizes...))));
}

/// Inserts a dimension of size 1, which becomes the result's `Axis`.
template <int Axis, TensorType T, class S, class Device>
  requires NewAxisInRange<S, Axis> && RankWithinLimit<S::rank + 1>
auto expand_dims(Tensor<T, S, Device> x) {
  constexpr int axis = detail::wrap_axis(Axis, S::rank + 1);
  return detail::splice_axes<axis, 0, Shape<1>>(x, detail::extents_of(1));
}

/// Removes dimensions of size 1.
template <int... Axis, TensorType T, class S, class Device>
  requires(sizeof...(Axis) > 0) && AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...> &&
          HasOneElement<Shape<dimension<S, Axis>...>>
auto squeeze(Tensor<T, S, Device> x) {
  constexpr detail::Axes axes = detail::axes_of<S, Axis...>;
  const auto value = detail::Access::take(x);
  for (const int axis : {Axis...}) {
    if (detail::size_along(value.extents, axis) == 1) continue;
    detail::fail<ShapeError>("squeeze: axis {} of {} is not of size 1", axis,
                             detail::Sizes{value.extents});
  }
  return detail::Access::tensor<detail::Decode<detail::codes<S>.reduced(axes, false), S>>(
      detail::reshaped(value, value.extents.reduced(axes, false)));
}

/// Makes one axis of `Axis` and the next: `(batch, time, 8)` becomes `(merged<batch, time>, 8)`.
template <int Axis, TensorType T, class S, class Device>
  requires HasNextAxis<S, Axis>
auto merge_axes(Tensor<T, S, Device> x) {
  constexpr int axis = detail::wrap_axis(Axis, S::rank);
  return detail::splice_axes<axis, 2, Shape<merged<dimension<S, axis>, dimension<S, axis + 1>>>>(
      x, detail::extents_of(x.dim(axis) * x.dim(axis + 1)));
}

/// Makes two axes of one. `sizes...` are those of the two that are not static, of which the last
/// may be left out: `split_axis<0, batch, time>(rows, 32)`.
template <int Axis, auto Outer, auto Inner, TensorType T, class S, class Device, IndexType... Sizes>
  requires AxisInRange<S, Axis> && SplitsInto<dimension<S, Axis>, Outer, Inner> &&
           RankWithinLimit<S::rank + 1> &&
           (OneSizePerRunTimeDimension<Shape<Outer, Inner>, sizeof...(Sizes)> ||
            OneSizePerRunTimeDimension<Shape<Outer, Inner>, sizeof...(Sizes) + 1>)
auto split_axis(Tensor<T, S, Device> x, Sizes... sizes) {
  constexpr int axis = detail::wrap_axis(Axis, S::rank);
  using Parts = Shape<Outer, Inner>;
  const auto value = detail::Access::take(x);
  return detail::Access::tensor<detail::Splice<S, axis, axis + 1, Parts>>(
      detail::reshaped(value, detail::split_extents(value.extents, axis, detail::codes<Parts>,
                                                    detail::extents_of(sizes...))));
}

}  // namespace tfdsl
