#pragma once

#include "tfdsl/core/elementwise.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/cast.hpp"

namespace tfdsl {
namespace detail {

template <class T, class Device>
SoftmaxRows<T> rows_of(const Value<T, Device>& logits, T* output) {
  const Extents& sizes = logits.extents;
  return {logits.data(), output, sizes.count(0, sizes.rank - 1), sizes.back()};
}

/// The sum of each row, kept as a column.
template <class T, class Device>
Value<T, Device> row_sums(const Value<T, Device>& x) {
  return sum_to(x, x.extents.with(x.extents.rank - 1, 1));
}

template <bool Logarithm, class T, class Device>
struct Softmax {
  using V = Value<T, Device>;
  static constexpr Keeps keeps{.output = true};

  /// Writes over logits that nothing else holds.
  static V forward(const V& logits) {
    V result = logits.is_exclusive() ? V{logits.detached()} : V::make("softmax", logits.extents);
    softmax_rows(V::on, rows_of(logits, result.writable()), Logarithm);
    return result;
  }

  static void backward(Backward& pass) {
    const V y{pass.output()};
    const V dy{pass.gradient()};
    if constexpr (Logarithm) {
      const auto rule = [](auto log_p, auto gradient, auto total) {
        return gradient - formula::call<formula::Exp>(log_p) * total;
      };
      pass.give(0, map_values<T, Device>("grad", rule, y, dy, row_sums(dy)));
    } else {
      const auto rule = [](auto p, auto gradient, auto total) { return p * (gradient - total); };
      const V weighted = apply_primitive<formula::Multiply, T, Device>(y, dy);
      pass.give(0, map_values<T, Device>("grad", rule, y, dy, row_sums(weighted)));
    }
  }
};

/// In the compute type.
template <bool Logarithm, class T, class Device>
Value<Compute<T>, Device> softmax_of(Value<T, Device> logits) {
  return run(Softmax<Logarithm, Compute<T>, Device>{}, cast_value<Compute<T>>(std::move(logits)));
}

}  // namespace detail

/// `exp(x) / sum(exp(x))` along the last axis, without overflow.
template <OneOf<FloatTypes> T, class S, class Device>
  requires RankAtLeast<S, 1>
auto softmax(Tensor<T, S, Device> logits) {
  return detail::Access::tensor<detail::Normal<S>>(
      detail::cast_value<T>(detail::softmax_of<false>(detail::Access::take(logits))));
}

template <OneOf<FloatTypes> T, class S, class Device>
  requires RankAtLeast<S, 1>
auto log_softmax(Tensor<T, S, Device> logits) {
  return detail::Access::tensor<detail::Normal<S>>(
      detail::cast_value<T>(detail::softmax_of<true>(detail::Access::take(logits))));
}

}  // namespace tfdsl
