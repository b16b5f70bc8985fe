#pragma once

// Running sums and products. Those of floats of any width accumulate in double.

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/cast.hpp"
#include "tfdsl/ops/slice.hpp"

namespace tfdsl {

/// The settings of `cumsum`, `cumprod` and `logcumsumexp`.
struct ScanOptions {
  /// Leaves out each position's own element.
  bool exclusive = false;
  /// Runs from the end.
  bool reverse = false;
};

namespace detail {

/// `x` moved on by one position, or back if `reverse`, with `first` in the place that opens.
template <class T, class Device>
Value<T, Device> shifted(const char* op, const Value<T, Device>& x, int axis, bool reverse,
                         const T& first) {
  const Index size = x.extents[axis];
  if (size == 0) return x;
  const Index after = reverse ? 1 : 0;
  return padded(op, sliced(op, x, axis, after, size - 1), axis, 1 - after, after, first);
}

/// `y[k] = y[k - 1] * factors[k] + terms[k]`, as the primitive `scan`. Its gradient is the same
/// recurrence the other way, with no division, so that of a product is right at zeros.
template <class T, class Device, bool HasFactors, bool HasTerms>
struct Recurrence {
  using V = Value<T, Device>;
  static constexpr const char* name = HasFactors ? "cumprod" : "cumsum";
  static constexpr Keeps keeps{.inputs = HasFactors ? 1U : 0U, .output = HasFactors};
  static constexpr Slope slope = HasFactors ? Slope::transposed : Slope::linear;
  int axis;
  bool reverse;

  void explain(const Listener& tell) const {
    if constexpr (!HasFactors) tell(op::RunningSum{axis, reverse});
  }

  [[nodiscard]] V forward(const V& only) const { return forward(only, only); }

  [[nodiscard]] V forward(const V& factors, const V& terms) const {
    const Extents& sizes = terms.extents;
    V result = V::make(name, sizes);
    scan(V::on, Scan<T>{HasFactors ? factors.data() : nullptr, HasTerms ? terms.data() : nullptr,
                        result.writable(), sizes.count(0, axis), sizes[axis],
                        sizes.count(axis + 1, sizes.rank), reverse});
    return result;
  }

  bool to_batch(Batch& batch) {
    ++axis;
    return batch.stretch();
  }

  void backward(Backward& pass) const {
    const Recurrence<T, Device, HasFactors, true> other_way{axis, !reverse};
    if constexpr (HasFactors) {
      const V next_factors = shifted(name, conjugated(V{pass.input(0)}), axis, !reverse, T{});
      const V total = run(other_way, next_factors, V{pass.gradient()});
      if (pass.wants(1)) pass.give(1, total);
      if (!pass.wants(0)) return;
      const V before =
          shifted(name, conjugated(V{pass.output()}), axis, reverse, T{HasTerms ? 0 : 1});
      pass.give(0, mapped<formula::UnlessZero>(name, total,
                                               mapped<formula::Multiply>(name, total, before)));
    } else {
      pass.give(0, run(other_way, V{pass.gradient()}));
    }
  }
};

template <bool IsProduct, class T, class Device>
Value<T, Device> scanned(const Value<T, Device>& x, int axis, ScanOptions options) {
  using C = Compute<T>;
  const Recurrence<C, Device, IsProduct, !IsProduct> op{axis, options.reverse};
  auto value = cast_value<C>(x);
  if (options.exclusive) {
    value = shifted(op.name, value, axis, options.reverse, C{IsProduct ? 1 : 0});
  }
  return cast_value<T>(run(op, value));
}

}  // namespace detail

/// The running sum along `Axis`, with the shape of `x`. Floats accumulate in `double`.
template <int Axis = 0, OneOf<NumberTypes> T, class S, class Device>
  requires AxisInRange<S, Axis>
auto cumsum(const Tensor<T, S, Device>& x, ScanOptions options = {}) {
  using namespace detail;
  return Access::tensor<Normal<S>>(
      scanned<false>(Access::value(x), wrap_axis(Axis, S::rank), options));
}

/// The running product along `Axis`, with the shape of `x`. Its gradient is correct at zeros too.
template <int Axis = 0, OneOf<NumberTypes> T, class S, class Device>
  requires AxisInRange<S, Axis>
auto cumprod(const Tensor<T, S, Device>& x, ScanOptions options = {}) {
  using namespace detail;
  return Access::tensor<Normal<S>>(
      scanned<true>(Access::value(x), wrap_axis(Axis, S::rank), options));
}

}  // namespace tfdsl
