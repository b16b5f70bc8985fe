#pragma once

// Joining tensors. Each op takes them as arguments, or in a container if their number is known
// only at run time.

#include <cstddef>

#include "tfdsl/core/tape/operation.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/checks.hpp"
#include "tfdsl/ops/reshape.hpp"
#include "tfdsl/ops/slice.hpp"

namespace tfdsl {
namespace detail {

inline void check_same_but_along(const char* op, int axis, const Extents& a, const Extents& b) {
  if (a.with(axis, 0) == b.with(axis, 0)) return;
  fail<ShapeError>("{}: sizes differ outside axis {}: {} and {}", op, axis, Sizes{a}, Sizes{b});
}

/// Each part gives its elements from `axis` on, for each position before that axis.
template <class T, class Device>
Value<T, Device> side_by_side(const char* op, Arrays parts, int axis, const Extents& whole) {
  auto result = Value<T, Device>::make(op, whole);
  PoolVector<Columns<T>> matrices(parts.size());
  for (auto* next = matrices.data(); const Array* part : parts)
    *next++ = {static_cast<const T*>(part->bytes()), part->extents.count(axis, part->extents.rank)};
  join_columns<T>(result.on, matrices, whole.count(0, axis), result.writable());
  return result;
}

template <class T, class Device>
struct Concat {
  using V = Value<T, Device>;
  static constexpr const char* name = "concat";
  static constexpr Keeps keeps{};
  static constexpr Slope slope = Slope::linear;
  int axis;

  void explain(const Listener& tell) const { tell(op::Concat{axis}); }

  [[nodiscard]] V forward(Arrays parts) const {
    Extents whole = parts[0]->extents.with(axis, 0);
    for (const Array* part : parts) {
      check_same_but_along(name, axis, parts[0]->extents, part->extents);
      whole[axis] += part->extents[axis];
      checked_count(name, whole);
    }
    return side_by_side<T, Device>(name, parts, axis, whole);
  }

  bool to_batch(Batch& batch) {
    ++axis;
    return batch.stretch();
  }

  bool backward_few(Entry& entry) const
    requires HasFewPath<T, Device>
  {
    return entry.extents.count(axis) == 1 && split_few<T>(entry);
  }

  void backward(Backward& pass) const {
    Index begin = 0;
    for (std::size_t i = 0; i < pass.input_count(); ++i) {
      const Index size = pass.input(i).extents[axis];
      if (pass.wants(i)) pass.give(i, sliced(name, V{pass.gradient()}, axis, begin, size));
      begin += size;
    }
  }
};

template <class T, class Device, class... Rest>
Value<T, Device> joined(int axis, const Value<T, Device>& first, const Rest&... rest) {
  const Array* const parts[] = {&first, &rest...};
  return run_on(Concat<T, Device>{axis}, parts, Arrays(parts));
}

template <class T, class Device>
Value<T, Device> joined(int axis, const PoolVector<Value<T, Device>>& values) {
  PoolVector<const Array*> parts;
  for (const Array& value : values) parts.push_back(&value);
  return run_on(Concat<T, Device>{axis}, parts, Arrays(parts));
}

template <class T, class Device>
struct Stacking {
  using V = Value<T, Device>;
  static constexpr const char* name = "stack";
  static constexpr Keeps keeps{};
  static constexpr Slope slope = Slope::linear;
  int axis;

  [[nodiscard]] V forward(Arrays parts) const {
    return side_by_side<T, Device>(name, parts, axis,
                                   parts[0]->extents.splice(axis, axis, extents_of(parts.size())));
  }

  bool to_batch(Batch& batch) {
    ++axis;
    return batch.stretch();
  }

  bool backward_few(Entry& entry) const
    requires HasFewPath<T, Device>
  {
    return entry.extents.count(axis) == 1 && split_few<T>(entry);
  }

  void backward(Backward& pass) const {
    const V gradient{pass.gradient()};
    for (std::size_t i = 0; i < pass.input_count(); ++i) {
      if (pass.wants(i))
        pass.give(i, extracted(name, gradient, layer_layout(gradient.extents, axis, to_index(i))));
    }
  }

  [[nodiscard, gnu::cold]] V compose(Arrays parts) const {
    PoolVector<V> layers;
    for (const Array* part : parts)
      layers.push_back(reshaped(V{*part}, part->extents.splice(axis, axis, extents_of(1))));
    return joined(axis, layers);
  }
};

template <class T, class Device>
Value<T, Device> stacked(int axis, Arrays parts) {
  for (const Array* part : parts) check_same_sizes("stack", parts[0]->extents, part->extents);
  const Stacking<T, Device> op{axis};
  if (observers != nullptr && is_composition_wanted({})) return op.compose(parts);
  return run_on(op, parts, parts);
}

template <class T, class Device>
Value<T, Device> stacked(int axis, const PoolVector<Value<T, Device>>& values) {
  PoolVector<const Array*> parts;
  for (const Array& value : values) parts.push_back(&value);
  return stacked<T, Device>(axis, parts);
}

constexpr Extents concat_codes(const Extents& a, const Extents& b, int axis) {
  const bool known = is_static_code(a[axis]) && is_static_code(b[axis]);
  return best_known(a, b).with(axis, known ? a[axis] + b[axis] : dynamic_code);
}

template <int Axis, class A, class... Rest>
struct Joined {
  static constexpr bool agree = true;
  using type = Normal<A>;
};
template <int Axis, class A, class B, class... Rest>
struct Joined<Axis, A, B, Rest...> {
  static constexpr int axis = wrap_axis(Axis, A::rank);
  using Next = Joined<Axis, Decode<concat_codes(codes<A>, codes<B, A>, axis), A, B>, Rest...>;
  static constexpr bool agree =
      can_match(codes<A>.with(axis, 0), codes<B, A>.with(axis, 0)) && Next::agree;
  using type = typename Next::type;
};

template <int Axis, class... Shapes>
inline constexpr bool agree_but_along = Joined<Axis, Shapes...>::agree;

/// `S` with a new dimension, which becomes its axis `Axis`.
template <class S, int Axis, auto Dim, int Place = wrap_axis(Axis, S::rank + 1)>
using Inserted = Splice<S, Place, Place, Shape<Dim>>;

}  // namespace detail

/// The shapes agree on every axis but `Axis`.
template <int Axis, class... Shapes>
concept OtherDimensionsAgree = detail::agree_but_along<Axis, Shapes...>;

/// Joins tensors along `Axis`, which is `dynamic` unless all their sizes on it are static.
template <int Axis, TensorType T, class S, class Device, class... Ts, class... Shapes,
          class... Devices>
  requires OneOfs<TypeList<Ts...>, T> && (SameDevice<Device, Devices> && ...) &&
           AxisInRange<S, Axis> && OtherDimensionsAgree<Axis, S, Shapes...>
auto concat(const Tensor<T, S, Device>& first, const Tensor<Ts, Shapes, Devices>&... rest) {
  using namespace detail;
  return Access::tensor<typename Joined<Axis, S, Shapes...>::type>(
      joined(wrap_axis(Axis, S::rank), Access::value(first), Access::value(rest)...));
}

template <int Axis, TensorRange Range, class S = typename detail::ItemOf<Range>::shape_type>
  requires AxisInRange<S, Axis>
auto concat(const Range& tensors) {
  using namespace detail;
  return Access::tensor<Resized<S, Axis, dynamic_code>>(
      joined(wrap_axis(Axis, S::rank), values_of("concat", tensors)));
}

/// Joins tensors of one shape along a new axis, which becomes the result's `Axis`.
template <int Axis = 0, TensorType T, class S, class Device, class... Ts, class... Shapes,
          class... Devices>
  requires OneOfs<TypeList<Ts...>, T> && (SameDevice<Device, Devices> && ...) &&
           NewAxisInRange<S, Axis> && RankWithinLimit<S::rank + 1> && AllShapesAgree<S, Shapes...>
auto stack(const Tensor<T, S, Device>& first, const Tensor<Ts, Shapes, Devices>&... rest) {
  using namespace detail;
  const Array* const parts[] = {&Access::value(first), &Access::value(rest)...};
  return Access::tensor<Inserted<typename Common<S, Shapes...>::type, Axis, 1 + sizeof...(Ts)>>(
      stacked<Canonical<T>, Device>(wrap_axis(Axis, S::rank + 1), Arrays(parts)));
}

template <int Axis = 0, TensorRange Range, class S = typename detail::ItemOf<Range>::shape_type>
  requires NewAxisInRange<S, Axis> && RankWithinLimit<S::rank + 1>
auto stack(const Range& tensors) {
  using namespace detail;
  return Access::tensor<Inserted<S, Axis, dynamic>>(
      stacked(wrap_axis(Axis, S::rank + 1), values_of("stack", tensors)));
}

}  // namespace tfdsl
