#pragma once

#include <limits>
#include <utility>

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tape/composite.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/broadcast.hpp"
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
  static constexpr const char* name = Logarithm ? "log_softmax" : "softmax";
  static constexpr Keeps keeps{.output = true};

  static void explain(const Listener& tell) { tell(op::Softmax{Logarithm}); }

  /// Writes over logits that nothing else holds.
  static V forward(const V& logits) {
    V result = logits.is_exclusive() ? V{logits.detached()} : V::make("softmax", logits.extents);
    softmax_rows(V::on, rows_of(logits, result.writable()), Logarithm);
    return result;
  }

  static bool to_batch(Batch& batch) { return batch.stretch(); }

  static void backward(Backward& pass) {
    const V y{pass.output()};
    const V dy{pass.gradient()};
    if constexpr (Logarithm) {
      const auto rule = [](auto log_p, auto gradient, auto total) {
        return gradient - formula::unless_zero(total, formula::call<formula::Exp>(log_p) * total);
      };
      pass.give(0, map_values<T, Device>("grad", rule, y, dy, row_sums(dy)));
    } else if (pass.is_recorded()) {
      const Recorded<T, Device> p{y};
      const Recorded<T, Device> upstream{dy};
      const auto weighted = [&](const Recorded<T, Device>& x) {
        return (p * x).unless_zero(p).unless_zero(x);
      };
      pass.give<V>(
          0, weighted(upstream - Recorded<T, Device>{row_sums<T, Device>(weighted(upstream))}));
    } else {
      V gradient = V::make(name, y.extents);
      softmax_gradient_rows(V::on, rows_of(y, gradient.writable()), dy.data());
      pass.give(0, std::move(gradient));
    }
  }
};

/// In the compute type.
template <bool Logarithm, class T, class Device>
Value<Compute<T>, Device> softmax_of(Value<T, Device> logits) {
  return run(Softmax<Logarithm, Compute<T>, Device>{}, cast_value<Compute<T>>(std::move(logits)));
}

/// The lowest finite logit stands for a masked one, so that a row with no other gives no NaN.
template <class T, class Device>
Value<T, Device> masked_softmax_of(const Value<T, Device>& logits,
                                   const Value<bool, Device>& mask) {
  using C = Compute<T>;
  constexpr const char* name = "masked_softmax";
  return cast_value<T>(masked(name, mask,
                              softmax_of<false>(masked(name, mask, cast_value<C>(logits),
                                                       std::numeric_limits<C>::lowest()))));
}

}  // namespace detail

/// `exp(x) / sum(exp(x))` along the last axis, without overflow.
template <OneOf<FloatTypes> T, class S, class Device>
  requires RankAtLeast<S, 1>
auto softmax(Tensor<T, S, Device> logits) {
  return detail::Access::tensor<detail::Normal<S>>(
      detail::cast_value<T>(detail::softmax_of<false>(detail::Access::take(logits))));
}

/// `logits - log(sum(exp(logits)))` along the last axis, without overflow.
template <OneOf<FloatTypes> T, class S, class Device>
  requires RankAtLeast<S, 1>
auto log_softmax(Tensor<T, S, Device> logits) {
  return detail::Access::tensor<detail::Normal<S>>(
      detail::cast_value<T>(detail::softmax_of<true>(detail::Access::take(logits))));
}

/// The softmax of the logits at which `mask` holds, and 0 at the others: also in a row with none.
template <OneOf<FloatTypes> T, class S, class Device, OneOf<bool> B, class Mask, class Other>
  requires SameDevice<Device, Other> && RankAtLeast<S, 1> && BroadcastableTo<Mask, S>
auto masked_softmax(const Tensor<T, S, Device>& logits, const Tensor<B, Mask, Other>& mask) {
  using namespace detail;
  check_stretch("masked_softmax", Access::value(mask).extents, stretchable_axes(codes<Mask>),
                Access::value(logits).extents);
  return Access::tensor<Normal<S>>(masked_softmax_of(Access::value(logits), Access::value(mask)));
}

}  // namespace tfdsl
