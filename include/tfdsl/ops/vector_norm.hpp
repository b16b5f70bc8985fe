#pragma once

// The op under `norm` and `cosine_similarity`.

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/formula/extra_math.hpp"
#include "tfdsl/ops/reduce.hpp"

namespace tfdsl::detail {

/// Of real numbers, over `axes`, which are kept.
template <class T, class Device>
Value<T, Device> vector_norms(const char* op, const Value<T, Device>& x, Axes axes, double order) {
  using namespace formula;
  using V = Value<T, Device>;
  if (holds_nan(order)) fail<ValueError>("{}: the order is NaN", op);
  const Extents kept = x.extents.reduced(axes, true);
  if (x.extents.count() == 0) return V::filled(op, kept, order < 0 ? highest<T> : T{});
  if (order == 0) return summed(converted<T>(converted<bool>(x)), axes, kept);
  const V sizes = mapped<Abs>(op, x);
  if (order == 1) return summed(sizes, axes, kept);
  const auto extreme = [&](const V& all) {
    return order > 0 ? reduced_by<Extreme<Maximum, T, Device>>(all, axes, kept)
                     : reduced_by<Extreme<Minimum, T, Device>>(all, axes, kept);
  };
  if (holds_infinity(order)) return extreme(sizes);
  // The powers are those of the elements over a constant, so that none overflows.
  const V largest = extreme(V{sizes.detached()});
  if (order == 2) {
    const V scale = mapped<SafeScale>(op, largest);
    const auto term = [](auto each, auto by) { return call<Square>(each / by); };
    const auto root = [](auto total, auto by) {
      return select(equal(total, zero), zero, by * call<Sqrt>(total));
    };
    return map_values<T, Device>(
        op, root, summed(map_values<T, Device>(op, term, x, scale), axes, kept), scale);
  }
  const auto divisor = [](auto size) {
    return select(zero < size && call<IsFinite>(size), size, one);
  };
  const V scale = map_values<T, Device>(op, divisor, largest);
  const auto term = [](auto each, auto by, auto p) { return call<Pow>(each / by, p); };
  const auto root = [](auto total, auto by, auto p) {
    return select(equal(total, zero) && zero < p, zero, by * call<Pow>(total, one / p));
  };
  const Number<T> p{static_cast<T>(order)};
  return map_values<T, Device>(
      op, root, summed(map_values<T, Device>(op, term, sizes, scale, p), axes, kept), scale, p);
}

}  // namespace tfdsl::detail
