#pragma once

// Reductions that measure where values lie and how far they spread.

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/broadcast.hpp"
#include "tfdsl/ops/sampling.hpp"
#include "tfdsl/ops/sort.hpp"
#include "tfdsl/ops/statistics.hpp"
#include "tfdsl/ops/transpose.hpp"

namespace tfdsl {
namespace detail {

/// [the axes of `axes` as one, the others as one].
template <class T, class Device>
Value<T, Device> as_columns(const Value<T, Device>& x, Axes axes) {
  Extents order;
  Extents sizes = extents_of(1, 1);
  for (const int side : {0, 1}) {
    for (int axis = 0; axis < x.extents.rank; ++axis) {
      if (has_axis(axes, axis) != (side == 0)) continue;
      order.push_back(axis);
      sizes[side] *= x.extents[axis];
    }
  }
  return reshaped(transposed(x, order), sizes);
}

/// Gives the sizes of `shares`, and then those of `result`.
template <class T, class Device>
Value<T, Device> quantiles(const char* op, const Value<T, Device>& x,
                           const Value<double, Device>& shares, Axes axes, const Extents& result) {
  using C = Compute<T>;
  using namespace formula;
  const auto is_share = [](auto q) { return zero <= q && q <= one; };
  const Index flawed = first_failure(map_untaped<double, Device>(op, is_share, shares));
  if (flawed < shares.extents.count()) {
    fail<ValueError>("{}: q must be in [0, 1], not {}", op, shares.element(flawed));
  }
  const Extents whole = result.splice(0, 0, shares.extents);
  const auto columns = as_columns(cast_value<C>(x), axes);
  const Index count = columns.extents[0];
  if (count == 0) return cast_value<T>(Value<C, Device>::filled(op, whole, quiet_nan<C>));
  const auto sorted =
      taken_along(op, columns, 0, sorted_positions(op, columns, 0, Order::ascending));
  const auto places =
      mapped<Multiply>(op, flattened(shares), number(static_cast<double>(count - 1)));
  const auto below = mapped<Floor>(op, places);
  const auto above = mapped<Minimum>(op, mapped<Add>(op, below, number(1)),
                                     number(static_cast<double>(count - 1)));
  const auto at = [&](const auto& rows) { return gathered(op, sorted, 0, converted<Index>(rows)); };
  const auto weights = cast_value<C>(mapped<formula::Subtract>(op, places, below));
  // NaN sorts last. The second form would lose digits, and is for infinite neighbours.
  const auto blend = [](auto low, auto high, auto weight, auto largest) {
    const auto between = select(call<IsFinite>(high - low), low + (high - low) * weight,
                                low * (one - weight) + unless_zero(weight, high * weight));
    return select(equal(largest, largest), between, largest);
  };
  return cast_value<T>(
      reshaped(map_values<C, Device>(op, blend, at(below), at(above),
                                     reshaped(weights, extents_of(weights.extents[0], 1)),
                                     sliced(op, sorted, 0, count - 1, 1)),
               whole));
}

template <bool Keep, int... Axis, class Shares, class T, class S, class Device>
auto quantiles_of(const char* op, const Tensor<T, S, Device>& x,
                  const Tensor<double, Shares, Device>& shares) {
  constexpr Axes axes = axes_of<S, Axis...>;
  const auto& value = Access::value(x);
  return Access::tensor<Splice<Decode<codes<S>.reduced(axes, Keep), S>, 0, 0, Shares>>(
      quantiles(op, value, Access::value(shares), axes, value.extents.reduced(axes, Keep)));
}

template <class T, class Device>
Value<T, Device> deviation_of(const Value<T, Device>& x, Axes axes, const Extents& result) {
  const auto root = [](auto each) {
    return select(equal(each, formula::zero), formula::zero, formula::call<formula::Sqrt>(each));
  };
  return cast_value<T>(map_values<Compute<T>, Device>(
      "standard_deviation", root, variance_of(cast_value<Compute<T>>(x), axes, result)));
}

}  // namespace detail

/// The value below which the share `q` of the elements lie, by linear interpolation as in NumPy. It
/// is NaN if any element is, or if there is none.
template <int... Axis, OneOf<FloatTypes> T, class S, class Device, bool Keep = false>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto quantile(const Tensor<T, S, Device>& x, double q, KeepDims<Keep> /*keep*/ = {}) {
  return detail::quantiles_of<Keep, Axis...>("quantile", x, scalar<double, Device>(q));
}

/// For several shares, whose dimensions come first in the result.
template <int... Axis, OneOf<FloatTypes> T, class S, class Device, OneOf<FloatTypes> U,
          class Shares, bool Keep = false>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...> &&
           RankWithinLimit<S::rank + Shares::rank>
auto quantile(const Tensor<T, S, Device>& x, const Tensor<U, Shares, Device>& q,
              KeepDims<Keep> /*keep*/ = {}) {
  return detail::quantiles_of<Keep, Axis...>("quantile", x, cast<double>(q));
}

/// `quantile` at 0.5. Of an even count it is the mean of the middle two, as in NumPy.
template <int... Axis, OneOf<FloatTypes> T, class S, class Device, bool Keep = false>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto median(const Tensor<T, S, Device>& x, KeepDims<Keep> /*keep*/ = {}) {
  return detail::quantiles_of<Keep, Axis...>("median", x, scalar<double, Device>(0.5));
}

/// The root of `variance`, which divides by the count. Where it is 0, so is its gradient.
template <int... Axis, OneOf<FloatTypes> T, class S, class Device, bool Keep = false>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto standard_deviation(const Tensor<T, S, Device>& x, KeepDims<Keep> /*keep*/ = {}) {
  return detail::reduce_with<Keep, Axis...>(detail::deviation_of<T, Device>, x);
}

}  // namespace tfdsl
