#pragma once

// Reductions take their axes as template arguments, and fold all of them if given none. float16 and
// bfloat16 accumulate in float.

#include <algorithm>
#include <type_traits>

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tape/broadcast.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/cast.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/reshape.hpp"
#include "tfdsl/ops/slice.hpp"

namespace tfdsl {

/// The type of a reduction's last argument, which says whether the reduced axes stay with size 1.
/// Pass `keep_dims`, or leave it out.
template <bool Keep>
struct KeepDims {};

/// Keeps each reduced axis with size 1: `x - mean<1>(x, keep_dims)`.
inline constexpr KeepDims<true> keep_dims;

namespace detail {

template <class T, class Device>
Value<T, Device> summed(const Value<T, Device>& x, Axes axes, const Extents& result) {
  return run(Sum<T, Device>{axes, result}, x);
}

/// The largest or smallest element. Those that tie for it share its gradient evenly.
template <class Function, class T, class Device>
struct Extreme {
  using V = Value<T, Device>;
  using C = Compute<T>;
  static constexpr bool is_maximum = std::is_same_v<Function, formula::Maximum>;
  static constexpr const char* name = is_maximum ? "reduce_max" : "reduce_min";
  static constexpr Keeps keeps{.inputs = 1, .output = true};
  Axes axes;
  Extents result;

  void explain(const Listener& tell) const {
    tell(op::Reduce{is_maximum ? op::Reduce::max : op::Reduce::min, axes});
  }

  [[nodiscard]] V forward(const V& x) const {
    return fold<Function>(x, axes, is_maximum ? lowest<C> : highest<C>, result);
  }

  bool to_batch(Batch& batch) {
    *this = {axes << 1U, batch.of(result)};
    return true;
  }

  void backward(Backward& pass) const {
    const Extents kept = pass.input(0).extents.reduced(axes, true);
    const V best{{pass.output().buffer, {}, kept}};
    const auto wins =
        apply_erased<formula::Equal, T, Device>("grad", erase(V{pass.input(0)}), erase(best));
    const auto share = [](auto won, auto gradient, auto winners) {
      return select(won || equal(winners, formula::zero),
                    formula::unless_zero(gradient, gradient / winners), formula::zero);
    };
    const auto gradient = cast_value<C>(reshaped(V{pass.gradient()}, kept));
    const auto winners = summed(converted<C>(wins), axes, kept);
    pass.give(0, cast_value<T>(map_values<C, Device>("grad", share, wins, gradient, winners)));
  }
};

/// The product along one axis, which is kept.
template <class T, class Device>
struct Prod {
  using V = Value<T, Device>;
  static constexpr const char* name = "prod";
  static constexpr Keeps keeps{.inputs = 1};
  int axis;

  void explain(const Listener& tell) const { tell(op::Reduce{op::Reduce::prod, axis_bit(axis)}); }

  [[nodiscard]] V forward(const V& x) const {
    const Extents result = x.extents.with(axis, 1);
    if constexpr (std::is_same_v<T, float>) {
      // In whatever order they are taken, each factor adds a rounding error.
      if (x.extents[axis] > 256) {
        return converted<T>(
            fold<formula::Multiply>(converted<double>(x), axis_bit(axis), 1, result));
      }
    }
    return fold<formula::Multiply>(x, axis_bit(axis), T{1}, result);
  }

  bool to_batch(Batch& batch) {
    ++axis;
    return batch.stretch();
  }

  void backward(Backward& pass) const {
    pass.give(0, times_others(V{pass.gradient()}, conjugated(V{pass.input(0)})));
  }

  /// `gradient` times the product of all elements but each. Pairing the halves of the axis finds it
  /// with no division, so zeros and infinities do no harm.
  [[nodiscard]] V times_others(const V& gradient, const V& x) const {
    const Index size = x.extents[axis];
    if (size <= 1) return sliced(name, gradient, axis, 0, size);
    const auto times = [](const V& a, const V& b) {
      return apply_primitive<formula::Multiply, T, Device>(a, b);
    };
    const Index half = size / 2;
    const V first = sliced(name, x, axis, 0, half);
    const V second = sliced(name, x, axis, half, half);
    const V outer = times_others(
        gradient, joined(axis, times(first, second), sliced(name, x, axis, 2 * half, size % 2)));
    const V paired = sliced(name, outer, axis, 0, half);
    const auto paired_times = [&](const V& other) {
      return apply_primitive<formula::UnlessZero, T, Device>(paired, times(paired, other));
    };
    return joined(axis, paired_times(second), paired_times(first),
                  sliced(name, outer, axis, half, size % 2));
  }
};

template <class T, class Device>
Value<T, Device> multiplied(const Value<T, Device>& x, Axes axes, const Extents& result) {
  auto value = cast_value<Compute<T>>(x);
  for (int axis = 0; axis < x.extents.rank; ++axis) {
    if (has_axis(axes, axis)) value = run(Prod<Compute<T>, Device>{axis}, value);
  }
  return cast_value<T>(reshaped(value, result));
}

template <class Function, class Device>
struct Logical {
  using V = Value<bool, Device>;
  using Gradient = None;
  static constexpr bool is_all = std::is_same_v<Function, formula::And>;
  static constexpr const char* name = is_all ? "reduce_all" : "reduce_any";
  Axes axes;
  Extents result;

  void explain(const Listener& tell) const {
    tell(op::Reduce{is_all ? op::Reduce::all : op::Reduce::any, axes});
  }

  [[nodiscard]] V forward(const V& x) const { return fold<Function>(x, axes, is_all, result); }

  bool to_batch(Batch& batch) {
    *this = {axes << 1U, batch.of(result)};
    return true;
  }
};

template <class T, class Device>
Value<T, Device> averaged(const Value<T, Device>& x, Axes axes, const Extents& result) {
  using C = std::conditional_t<std::is_integral_v<T>, Wide<T>, Compute<T>>;
  Index count = 1;
  for (int axis = 0; axis < x.extents.rank; ++axis) {
    count *= has_axis(axes, axis) ? x.extents[axis] : 1;
  }
  if constexpr (std::is_integral_v<T>) count = std::max<Index>(count, 1);
  const Value<C, Device> total = summed(cast_value<C>(x), axes, result);
  return cast_value<T>(apply_erased<formula::Divide, C, Device>(
      "mean", erase(total), formula::Number<C>{C(static_cast<Real<C>>(count))}));
}

template <class Op, class V = typename Op::V>
V reduced_by(const V& x, Axes axes, const Extents& result) {
  return run(Op{axes, result}, x);
}

template <bool Keep, int... Axis, class T, class S, class Device, class V>
auto reduce_with(V (*reducer)(const V&, Axes, const Extents&), const Tensor<T, S, Device>& x) {
  constexpr Axes axes = axes_of<S, Axis...>;
  const V& value = Access::value(x);
  return Access::tensor<Decode<codes<S>.reduced(axes, Keep), S>>(
      reducer(value, axes, value.extents.reduced(axes, Keep)));
}

}  // namespace detail

/// The sum along the given axes, or of all elements; 0 if there are none. `float16` and `bfloat16`
/// accumulate in `float`.
template <int... Axis, OneOf<NumberTypes> T, class S, class Device, bool Keep = false>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto sum(const Tensor<T, S, Device>& x, KeepDims<Keep> /*keep*/ = {}) {
  return detail::reduce_with<Keep, Axis...>(detail::summed<detail::Canonical<T>, Device>, x);
}

/// A mean of integers is truncated toward zero. That of no elements is NaN, or for integers 0.
template <int... Axis, OneOf<NumberTypes> T, class S, class Device, bool Keep = false>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto mean(const Tensor<T, S, Device>& x, KeepDims<Keep> /*keep*/ = {}) {
  return detail::reduce_with<Keep, Axis...>(detail::averaged<detail::Canonical<T>, Device>, x);
}

/// The product along the given axes, or of all elements; 1 if there are none.
template <int... Axis, OneOf<NumberTypes> T, class S, class Device, bool Keep = false>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto prod(const Tensor<T, S, Device>& x, KeepDims<Keep> /*keep*/ = {}) {
  return detail::reduce_with<Keep, Axis...>(detail::multiplied<detail::Canonical<T>, Device>, x);
}

/// The largest element along the given axes, or of all. It is NaN if any element is, and the lowest
/// value if there is none. Ties share the gradient evenly.
template <int... Axis, OneOf<RealTypes> T, class S, class Device, bool Keep = false>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto reduce_max(const Tensor<T, S, Device>& x, KeepDims<Keep> /*keep*/ = {}) {
  using Op = detail::Extreme<detail::formula::Maximum, detail::Canonical<T>, Device>;
  return detail::reduce_with<Keep, Axis...>(&detail::reduced_by<Op>, x);
}

/// The smallest element along the given axes, or of all. It is NaN if any element is, and the
/// highest value if there is none. Ties share the gradient evenly.
template <int... Axis, OneOf<RealTypes> T, class S, class Device, bool Keep = false>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto reduce_min(const Tensor<T, S, Device>& x, KeepDims<Keep> /*keep*/ = {}) {
  using Op = detail::Extreme<detail::formula::Minimum, detail::Canonical<T>, Device>;
  return detail::reduce_with<Keep, Axis...>(&detail::reduced_by<Op>, x);
}

/// Whether every element along the given axes, or along all, is true. With no elements, it is true.
template <int... Axis, OneOf<bool> T, class S, class Device, bool Keep = false>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto reduce_all(const Tensor<T, S, Device>& x, KeepDims<Keep> /*keep*/ = {}) {
  using Op = detail::Logical<detail::formula::And, Device>;
  return detail::reduce_with<Keep, Axis...>(&detail::reduced_by<Op>, x);
}

/// Whether any element along the given axes, or along all, is true. With no elements, it is false.
template <int... Axis, OneOf<bool> T, class S, class Device, bool Keep = false>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto reduce_any(const Tensor<T, S, Device>& x, KeepDims<Keep> /*keep*/ = {}) {
  using Op = detail::Logical<detail::formula::Or, Device>;
  return detail::reduce_with<Keep, Axis...>(&detail::reduced_by<Op>, x);
}

}  // namespace tfdsl
