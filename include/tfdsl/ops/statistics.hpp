#pragma once

// Reductions that take two passes to stay accurate.

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/reduce.hpp"

namespace tfdsl {
namespace detail {

template <class T, class Device>
Value<T, Device> variance_of(const Value<T, Device>& x, Axes axes, const Extents& result) {
  const Extents kept = x.extents.reduced(axes, true);
  const auto value = cast_value<Compute<T>>(x);
  const auto squares =
      mapped<formula::SquaredDifference>("variance", value, averaged(value, axes, kept));
  return cast_value<T>(averaged(squares, axes, result));
}

template <class T, class Device>
Value<T, Device> log_sum_exp(const Value<T, Device>& x, Axes axes, const Extents& result) {
  using C = Compute<T>;
  using formula::call;
  constexpr const char* name = "logsumexp";
  const Extents kept = x.extents.reduced(axes, true);
  const auto value = cast_value<C>(x);
  const auto largest =
      reduced_by<Extreme<formula::Maximum, C, Device>>({value.detached()}, axes, kept);
  const auto term = [](auto each, auto top, auto nothing) {
    return select(equal(each, nothing), formula::zero,
                  call<formula::Exp>(call<formula::Gap>(each, top)));
  };
  const auto total = summed(
      map_values<C, Device>(name, term, value, largest, formula::Number<C>{lowest<C>}), axes, kept);
  const auto restore = [](auto sum, auto top) { return call<formula::Log>(sum) + top; };
  return cast_value<T>(reshaped(map_values<C, Device>(name, restore, total, largest), result));
}

}  // namespace detail

/// The mean squared distance from the mean: it divides by the count, not by one less.
template <int... Axis, OneOf<FloatTypes> T, class S, class Device, bool Keep = false>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto variance(const Tensor<T, S, Device>& x, KeepDims<Keep> /*keep*/ = {}) {
  return detail::reduce_with<Keep, Axis...>(detail::variance_of<T, Device>, x);
}

/// `log(sum(exp(x)))`, without overflow. An element of -inf gets no gradient, even if all are.
template <int... Axis, OneOf<FloatTypes> T, class S, class Device, bool Keep = false>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto logsumexp(const Tensor<T, S, Device>& x, KeepDims<Keep> /*keep*/ = {}) {
  return detail::reduce_with<Keep, Axis...>(detail::log_sum_exp<T, Device>, x);
}

}  // namespace tfdsl
