#pragma once

// `(x - mean) / sqrt(variance + epsilon) * scale + offset`, with one scale and one offset for each
// channel, which is a position of the last axis. With float16 and bfloat16, those may be `float`.

#include <algorithm>
#include <span>

#include "tfdsl/core/tape/composite.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/broadcast.hpp"
#include "tfdsl/ops/checks.hpp"
#include "tfdsl/ops/row_norm.hpp"

namespace tfdsl {

/// The settings of `batch_norm` and `batch_norm_training`, with Keras's defaults.
struct BatchNormOptions {
  /// Added to the variance before its square root is taken. PyTorch's default is 1e-5.
  double epsilon = 1e-3;
  /// The weight of this batch in the running statistics. Keras's `momentum` is 1 less this.
  double update_rate = 0.01;
};

/// The result of `batch_norm_training`: the output, and the running statistics for the next call.
template <TypedTensor Output, TypedTensor Statistic>
struct BatchNormStep {
  /// The input, normalized by the statistics of this batch, and then scaled and offset.
  Output output;
  /// The running mean of each channel, moved by `update_rate` toward the mean of this batch.
  Statistic mean;
  /// The running variance of each channel, moved by `update_rate` toward the unbiased variance of
  /// this batch.
  Statistic variance;
};

namespace detail {

template <class T, class Device>
struct Moment {
  Recorded<T, Device> mean;
  Recorded<T, Device> variance;
};

template <class T, class Device>
Recorded<T, Device> deviation_of(const Recorded<T, Device>& variance, T epsilon) {
  return (variance + Recorded<T, Device>::number(epsilon)).template call<formula::Sqrt>("sqrt");
}

/// `(x - mean) * factor + offset` in one pass that no tape sees.
template <class T, class Device>
Value<T, Device> standardized(const char* op, const Value<T, Device>& x,
                              const Value<T, Device>& mean, const Value<T, Device>& factor,
                              const Value<T, Device>& offset) {
  const auto rule = [](auto each, auto centre, auto gain, auto shift) {
    return (each - centre) * gain + shift;
  };
  return map_untaped<T, Device>(op, rule, x, mean, factor, offset);
}

/// By given statistics. The inputs are `x`, the mean, the factor and the offset.
template <class T, class Device>
struct Standardize {
  using V = Value<T, Device>;
  using P = Recorded<T, Device>;
  static constexpr const char* name = "batch_norm";

  static V forward(std::span<const V> inputs) {
    return standardized<T, Device>(name, inputs[0], inputs[1], inputs[2], inputs[3]);
  }

  static V compose(std::span<const V> inputs) {
    return (P{inputs[0]} - P{inputs[1]}) * P{inputs[2]} + P{inputs[3]};
  }
};

/// By the statistics of each sample's groups of channels. The inputs are `x` as [samples,
/// positions, channels], the scale and the offset. A batch norm has one sample, and a group for
/// each channel.
template <class T, class Device>
struct GroupNorm {
  using V = Value<T, Device>;
  using P = Recorded<T, Device>;
  const char* name;
  Index groups;
  T epsilon;
  /// Where the first forward pass leaves them, as [samples, 1, channels].
  Moment<T, Device>* found;
  Moment<T, Device> moments = {};

  [[nodiscard]] V forward(std::span<const V> inputs) {
    const P x{inputs[0].detached()};
    const P mean = over_group(x);
    const auto square = [](auto each, auto centre) {
      return formula::call<formula::Square>(each - centre);
    };
    moments = {mean, over_group(map_untaped<T, Device>(name, square, x, mean))};
    if (found != nullptr) *std::exchange(found, nullptr) = moments;
    return standardized<T, Device>(
        name, x, mean, P{inputs[1].detached()} / deviation_of(moments.variance, epsilon),
        inputs[2]);
  }

  /// With n the normal form, g = dy * scale, and means over a group:
  /// dx = (g - mean(g) - n * mean(g n)) / deviation.
  void differentiate(Backward& pass) const {
    const V x{pass.input(0)};
    // Not a copy, which would keep the last pass from writing over it.
    ErasedOperand<T> dy{{.array = &pass.gradient()}};
    const P scale{pass.input(1)};
    const P deviation = deviation_of(moments.variance, epsilon);
    const auto product = [](auto each, auto centre, auto upstream) {
      return formula::unless_zero(upstream, (each - centre) * upstream);
    };
    const P level{sum_to(V{pass.gradient()}, deviation.extents)};
    // A sample whose result is not used gets zeros, even if its statistics are NaN.
    const auto over = [](const P& a, const P& b) { return (a / b).unless_zero(a); };
    const P tilt = over(
        {sum_to(map_untaped<T, Device>(name, product, x, moments.mean, dy), deviation.extents)},
        deviation);
    if (pass.wants(1)) pass.give(1, sum_to<T, Device>(tilt, scale.extents));
    if (pass.wants(2)) pass.give(2, sum_to<T, Device>(level, scale.extents));
    if (!pass.wants(0)) return;
    const P divisor = deviation * P::number(static_cast<T>(x.extents[1]));
    const P gain = scale / deviation;
    const P shift = over(over_group(level * scale), divisor);
    const P slope = over(over_group(tilt * scale), divisor * deviation);
    const auto rule = [](auto upstream, auto factor, auto offset, auto each, auto centre,
                         auto pull) {
      using formula::unless_zero;
      return unless_zero(upstream, upstream * factor) - offset -
             unless_zero(pull, (each - centre) * pull);
    };
    dy.expendable = true;
    pass.give(0, map_untaped<T, Device>(name, rule, dy, gain, shift, x, moments.mean, slope));
  }

  [[nodiscard]] V compose(std::span<const V> inputs) const {
    const P mean = over_group(inputs[0]);
    const P centred = P{inputs[0]} - mean;
    const P variance = over_group(centred * centred);
    if (!moments.mean.buffer) *found = {mean, variance};
    return centred * (P{inputs[1]} / deviation_of(variance, epsilon)) + P{inputs[2]};
  }

 private:
  /// For each sample and channel, the mean over the positions and the channel's group.
  [[nodiscard]] P over_group(const V& x) const {
    const Extents each = x.extents.with(1, 1);
    const Extents grouped = extents_of(each[0], groups, each[2] / std::max<Index>(groups, 1));
    const V sums = sum_to(reshaped(sum_to(x, each), grouped), grouped.with(2, 1));
    return P{reshaped(stretched(sums, grouped), each)} /
           P::number(static_cast<T>(x.extents[1] * grouped[2]));
  }
};

template <class C, class Device>
class Normalization {
 public:
  using V = Value<C, Device>;
  using P = Recorded<C, Device>;

  template <class T, class U>
  Normalization(const char* op, const Value<T, Device>& x, const Value<U, Device>& scale,
                const Value<U, Device>& offset, double epsilon)
      : op_(op),
        x_(cast_value<C>(x)),
        scale_(per_channel("scale", scale)),
        offset_(per_channel("offset", offset)),
        epsilon_(static_cast<C>(epsilon)) {
    check_epsilon(op, epsilon);
  }

  template <class U>
  [[nodiscard]] P per_channel(const char* what, const Value<U, Device>& vector) const {
    check_channels(op_, x_.extents, what, vector.extents);
    return {cast_value<C>(vector)};
  }

  [[nodiscard]] V by(const Moment<C, Device>& given) const {
    const V inputs[] = {x_, given.mean, scale_ / deviation_of(given.variance, epsilon_), offset_};
    return run_composite(Standardize<C, Device>{}, inputs);
  }

  /// The first `sample_axes` axes are kept apart.
  [[nodiscard]] V by_groups(int sample_axes, Index groups, Moment<C, Device>& found) const {
    const Extents& sizes = x_.extents;
    const Extents rows = extents_of(sizes.count(0, sample_axes),
                                    sizes.count(sample_axes, sizes.rank - 1), sizes.back());
    const V inputs[] = {reshaped(x_, rows), scale_, offset_};
    return reshaped(run_composite(GroupNorm<C, Device>{op_, groups, epsilon_, &found}, inputs),
                    sizes);
  }

  /// `running` moved toward the statistics of this batch, whose variance is made unbiased. No
  /// gradient flows from the batch to them.
  [[nodiscard]] Moment<C, Device> updated(const Moment<C, Device>& running,
                                          const Moment<C, Device>& batch, double rate) const {
    if (!is_within(rate, 0, 1)) {
      fail<ValueError>("{}: update_rate must be in [0, 1], not {}", op_, rate);
    }
    const auto count = static_cast<double>(x_.extents.count(0, x_.extents.rank - 1));
    if (count == 0) fail<ShapeError>("{}: {} has no statistics", op_, Sizes{x_.extents});
    const auto blend = [&](const P& old, const P& fresh, double weight) {
      return old * P::number(static_cast<C>(1 - rate)) +
             P{reshaped(V{fresh.detached()}, old.extents)} * P::number(static_cast<C>(weight));
    };
    return {blend(running.mean, batch.mean, rate),
            blend(running.variance, batch.variance, rate * count / std::max(count - 1, 1.0))};
  }

 private:
  const char* op_;
  V x_;
  P scale_;
  P offset_;
  C epsilon_;
};

}  // namespace detail

/// By the mean and variance of each sample's `groups` of adjacent channels, over all its positions.
template <OneOf<FloatTypes> T, class S, class Device, class U, class Scale, class Offset>
  requires OneOf<U, T, detail::Compute<T>> && RankAtLeast<S, 2> &&
           EachHasOneValuePerChannel<S, Scale, Offset>
auto group_norm(const Tensor<T, S, Device>& x, Index groups, const Tensor<U, Scale, Device>& scale,
                const Tensor<U, Offset, Device>& offset, double epsilon = 1e-3) {
  using namespace detail;
  const Normalization<Compute<T>, Device> norm("group_norm", Access::value(x), Access::value(scale),
                                               Access::value(offset), epsilon);
  if (groups < 1 || x.dim(-1) % groups != 0) {
    fail<ShapeError>("group_norm: {} channels do not divide into {} groups", x.dim(-1), groups);
  }
  Moment<Compute<T>, Device> moments;
  return Access::tensor<Normal<S>>(cast_value<T>(norm.by_groups(1, groups, moments)));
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
  Moment<Compute<T>, Device> batch;
  const auto output = norm.by_groups(0, x.dim(-1), batch);
  const auto next = norm.updated({norm.per_channel("mean", Access::value(mean)),
                                  norm.per_channel("variance", Access::value(variance))},
                                 batch, options.update_rate);
  return BatchNormStep<Tensor<T, Normal<S>, Device>, Tensor<U, Normal<Running>, Device>>{
      Access::tensor<Normal<S>>(cast_value<T>(output)),
      Access::tensor<Normal<Running>>(cast_value<U>(next.mean)),
      Access::tensor<Normal<Running>>(cast_value<U>(next.variance))};
}

}  // namespace tfdsl
