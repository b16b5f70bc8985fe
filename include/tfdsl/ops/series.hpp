#pragma once

// Differences and running log-sums along an axis.

#include <algorithm>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/formula/extra_math.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/scan.hpp"
#include "tfdsl/ops/strided_slice.hpp"

namespace tfdsl {
namespace detail {

template <class T, class Device>
Value<T, Device> differences(Value<T, Device> x, int axis, int times) {
  for (; times > 0 && x.extents[axis] > 0; --times) {
    const Index size = x.extents[axis] - 1;
    x = mapped<formula::Subtract>("diff", sliced("diff", x, axis, 1, size),
                                  sliced("diff", x, axis, 0, size));
  }
  return x;
}

/// Along the middle axis of [outer, length, inner]. The running sums of the pairs are every second
/// result, and give the others in one more step. So the work is linear, and no term underflows
/// beside a later, larger one.
template <class T, class Device>
Value<T, Device> running_log_sums(const Value<T, Device>& x) {
  constexpr const char* name = "logcumsumexp";
  const Index length = x.extents[1];
  if (length <= 1) return x;
  const Extents halves = x.extents.with(1, divide_up(length, 2));
  const auto pairs =
      reshaped(padded(name, x, 1, 0, length % 2, lowest<T>), halves.with(2, 2 * halves[2]));
  const auto first = sliced(name, pairs, 2, 0, halves[2]);
  const auto odd = running_log_sums(
      mapped<formula::LogAddExp>(name, first, sliced(name, pairs, 2, halves[2], halves[2])));
  const auto even =
      mapped<formula::LogAddExp>(name, shifted(name, odd, 1, false, lowest<T>), first);
  return sliced(name, reshaped(joined(2, even, odd), halves.with(1, 2 * halves[1])), 1, 0, length);
}

template <class T, class Device>
Value<T, Device> log_cumulative_sum(const Value<T, Device>& x, int axis, ScanOptions options) {
  using C = Compute<T>;
  constexpr const char* name = "logcumsumexp";
  const Extents& sizes = x.extents;
  const Extents lines =
      extents_of(sizes.count(0, axis), sizes[axis], sizes.count(axis + 1, sizes.rank));
  const auto in_order = [&](const Value<C, Device>& each) {
    return options.reverse ? extracted(name, each, reversed_layout(lines, axis_bit(1))) : each;
  };
  auto value = in_order(reshaped(cast_value<C>(x), lines));
  if (options.exclusive) value = shifted(name, value, 1, false, lowest<C>);
  return cast_value<T>(reshaped(in_order(running_log_sums(value)), sizes));
}

}  // namespace detail

/// `x[i + 1] - x[i]` along `Axis`, `Times` over.
template <int Axis = -1, int Times = 1, OneOf<NumberTypes> T, class S, class Device>
  requires AxisInRange<S, Axis> && (Times >= 1)
auto diff(const Tensor<T, S, Device>& x) {
  using namespace detail;
  constexpr Index code = code_at<S, Axis>;
  constexpr Index rest = is_static_code(code) ? std::max<Index>(code - Times, 0) : dynamic_code;
  return Access::tensor<Resized<S, Axis, rest>>(
      differences(Access::value(x), wrap_axis(Axis, S::rank), Times));
}

/// `log(cumsum(exp(x)))`, without overflow or underflow.
template <int Axis = 0, OneOf<FloatTypes> T, class S, class Device>
  requires AxisInRange<S, Axis>
auto logcumsumexp(const Tensor<T, S, Device>& x, ScanOptions options = {}) {
  using namespace detail;
  return Access::tensor<Normal<S>>(
      log_cumulative_sum(Access::value(x), wrap_axis(Axis, S::rank), options));
}

}  // namespace tfdsl
