#pragma once

// `(x - mean) / sqrt(variance + epsilon) * scale + offset`, with one scale and one offset for each
// channel, which is a position of the last axis. With halves, those may be `float`.

#include <algorithm>

#include "tfdsl/core/elementwise.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/statistics.hpp"

namespace tfdsl {

struct BatchNormOptions {
  double epsilon = 1e-3;
  /// The weight of this batch in the running statistics. Keras's `momentum` is 1 less this.
  double update_rate = 0.01;
};

template <TypedTensor Output, TypedTensor Statistic>
struct BatchNormStep {
  Output output;
  Statistic mean;
  Statistic variance;
};

namespace detail {

template <class C, class Device>
class Normalization {
 public:
  using V = Value<C, Device>;

  template <class T, class U>
  Normalization(const char* op, const Value<T, Device>& x, const Value<U, Device>& scale,
                const Value<U, Device>& offset, double epsilon)
      : op_(op),
        x_(cast_value<C>(x)),
        scale_(per_channel("scale", scale)),
        offset_(per_channel("offset", offset)),
        epsilon_{static_cast<C>(epsilon)} {
    if (!(epsilon >= 0)) {
      fail<ValueError>("{}: epsilon must not be negative, but is {}", op, epsilon);
    }
  }

  template <class U>
  [[nodiscard]] V per_channel(const char* what, const Value<U, Device>& vector) const {
    check_channels(op_, x_.extents, what, vector.extents);
    return cast_value<C>(vector);
  }

  [[nodiscard]] Moments<V> moments(Axes axes) const { return moments_of(op_, x_, axes); }

  [[nodiscard]] V by(const Moments<V>& moments) const {
    const auto spread = [](auto variance, auto epsilon) {
      return formula::call<formula::Rsqrt>(variance + epsilon);
    };
    const auto rule = [](auto x, auto mean, auto factor, auto scale, auto offset) {
      return (x - mean) * factor * scale + offset;
    };
    return map_values<C, Device>(op_, rule, x_, moments.mean,
                                 map_values<C, Device>(op_, spread, moments.variance, epsilon_),
                                 scale_, offset_);
  }

  /// `running` moved toward the statistics of this batch, whose variance is made unbiased.
  [[nodiscard]] Moments<V> updated(const Moments<V>& running, const Moments<V>& batch,
                                   double rate) const {
    if (!(rate >= 0 && rate <= 1)) {
      fail<ValueError>("{}: update_rate must be in [0, 1], not {}", op_, rate);
    }
    const auto count = static_cast<double>(x_.extents.count(0, x_.extents.rank - 1));
    if (count == 0) fail<ShapeError>("{}: {} has no statistics", op_, Sizes{x_.extents});
    const auto blend = [&](const V& old, const V& fresh, double weight) {
      const auto rule = [](auto a, auto keep, auto b, auto take) { return a * keep + b * take; };
      return map_values<C, Device>(op_, rule, old, formula::Number<C>{static_cast<C>(1 - rate)},
                                   reshaped(fresh, old.extents),
                                   formula::Number<C>{static_cast<C>(weight)});
    };
    return {blend(running.mean, batch.mean, rate),
            blend(running.variance, batch.variance, rate * count / std::max(count - 1, 1.0))};
  }

 private:
  const char* op_;
  V x_;
  V scale_;
  V offset_;
  formula::Number<C> epsilon_;
};

template <class S, class... Vectors>
inline constexpr bool are_last_dimension = (is_last_dimension<S, Vectors> && ...);

}  // namespace detail

template <class S, class... Vectors>
concept EachHasOneValuePerChannel = detail::are_last_dimension<S, Vectors...>;

/// By the mean and variance of each row along the last axis.
template <OneOf<FloatTypes> T, class S, class Device, class U, class Scale, class Offset>
  requires OneOf<U, T, detail::Compute<T>> && EachHasOneValuePerChannel<S, Scale, Offset>
auto layer_norm(const Tensor<T, S, Device>& x, const Tensor<U, Scale, Device>& scale,
                const Tensor<U, Offset, Device>& offset, double epsilon = 1e-3) {
  using namespace detail;
  const Normalization<Compute<T>, Device> norm("layer_norm", Access::value(x), Access::value(scale),
                                               Access::value(offset), epsilon);
  return Access::tensor<Normal<S>>(cast_value<T>(norm.by(norm.moments(axis_bit(S::rank - 1)))));
}

/// By a given mean and variance for each channel, as at inference.
template <OneOf<FloatTypes> T, class S, class Device, class U, class Scale, class Offset,
          class Running, class Spread>
  requires OneOf<U, T, detail::Compute<T>> &&
           EachHasOneValuePerChannel<S, Scale, Offset, Running, Spread>
auto batch_norm(const Tensor<T, S, Device>& x, const Tensor<U, Scale, Device>& scale,
                const Tensor<U, Offset, Device>& offset, const Tensor<U, Running, Device>& mean,
                const Tensor<U, Spread, Device>& variance, BatchNormOptions options = {}) {
  using namespace detail;
  const Normalization<Compute<T>, Device> norm("batch_norm", Access::value(x), Access::value(scale),
                                               Access::value(offset), options.epsilon);
  return Access::tensor<Normal<S>>(
      cast_value<T>(norm.by({norm.per_channel("mean", Access::value(mean)),
                             norm.per_channel("variance", Access::value(variance))})));
}

/// By the batch's own statistics over all axes but the last. It also returns the next running
/// `mean` and `variance`.
template <OneOf<FloatTypes> T, class S, class Device, class U, class Scale, class Offset,
          class Running, class Spread>
  requires OneOf<U, T, detail::Compute<T>> &&
           EachHasOneValuePerChannel<S, Scale, Offset, Running, Spread>
auto batch_norm_training(const Tensor<T, S, Device>& x, const Tensor<U, Scale, Device>& scale,
                         const Tensor<U, Offset, Device>& offset,
                         const Tensor<U, Running, Device>& mean,
                         const Tensor<U, Spread, Device>& variance, BatchNormOptions options = {}) {
  using namespace detail;
  const Normalization<Compute<T>, Device> norm("batch_norm_training", Access::value(x),
                                               Access::value(scale), Access::value(offset),
                                               options.epsilon);
  const auto batch = norm.moments(axis_bit(S::rank - 1) - 1);
  const auto next = norm.updated({norm.per_channel("mean", Access::value(mean)),
                                  norm.per_channel("variance", Access::value(variance))},
                                 batch, options.update_rate);
  return BatchNormStep<Tensor<T, Normal<S>, Device>, Tensor<U, Normal<Running>, Device>>{
      Access::tensor<Normal<S>>(cast_value<T>(norm.by(batch))),
      Access::tensor<Normal<Running>>(cast_value<U>(next.mean)),
      Access::tensor<Normal<Running>>(cast_value<U>(next.variance))};
}

}  // namespace tfdsl
