#pragma once

// Each scales by `weight`, which starts at one, and shifts by `bias`, which starts at zero. The
// names of the fields and the default settings are PyTorch's.

#include <cstdint>
#include <limits>

#include "tfdsl/core/frozen.hpp"
#include "tfdsl/core/state.hpp"
#include "tfdsl/nn/dense.hpp"
#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/normalization.hpp"
#include "tfdsl/ops/row_norm.hpp"

namespace tfdsl {
namespace nn {

/// Normalizes [..., Width] by the mean and variance of its last axis.
template <OneOf<FloatTypes> T, auto Width, OptionAmong<NoBias, Cpu, Cuda>... Options>
  requires Dimension<Width>
struct LayerNorm {
  /// `Cuda` if the options name it, and otherwise `Cpu`.
  using Device = detail::DeviceAmong<Options...>;

  /// The scale of each element of the last axis, which starts at one.
  Tensor<T, detail::Normal<Shape<Width>>, Device> weight;
  /// The shift, [Width], which starts at zero. With `NoBias` it is an empty tuple.
  detail::BiasOf<T, Width, Options...> bias;
  /// Added to the variance before its square root is taken. A checkpoint does not store it.
  double epsilon = 1e-5;
  TFDSL_FIELDS(LayerNorm, weight, bias);
  [[nodiscard]] auto tfdsl_settings() const { return std::tie(epsilon); }

  /// Takes an optional `Generator`, then the size of `Width` if that is named or `dynamic`.
  template <class... Arguments>
    requires OneSizePerRunTimeWidth<Shape<Width>, Arguments...>
  explicit(sizeof...(Arguments) > 0) LayerNorm(Arguments&&... arguments)
      : LayerNorm(detail::set_up<Shape<Width>>(arguments...)) {}

  /// Copies the same layer from another device.
  template <CounterpartOf<LayerNorm> Other>
  explicit(detail::devices_differ<Other, LayerNorm>) LayerNorm(const Other& other)
      : weight(to<Device>(other.weight)), bias(to<Device>(other.bias)), epsilon(other.epsilon) {}

  explicit LayerNorm(const detail::Setup& setup)
      : weight(detail::filled_field<decltype(weight)>("LayerNorm", setup.sizes, 1)),
        bias(detail::zero_bias<decltype(bias)>("LayerNorm", setup.sizes[0])) {}

  /// `(x - mean) / sqrt(variance + epsilon) * weight + bias`, with statistics over the last axis.
  template <class U, class S, class Other>
    requires SameDtype<T, U> && SameDevice<Device, Other> && InputWidthAgrees<S, Shape<Width>>
  auto operator()(const Tensor<U, S, Other>& x) const {
    using namespace detail;
    if constexpr (is_among<NoBias, Options...>) {
      return Access::tensor<Normal<S>>(
          row_normalized("LayerNorm", true, epsilon, Access::value(x), Access::value(weight)));
    } else {
      return layer_norm(x, weight, bias, epsilon);
    }
  }
};

/// Divides [..., Width] by the root mean square of its last axis.
template <OneOf<FloatTypes> T, auto Width, DeviceType Device = Cpu>
  requires Dimension<Width>
struct RmsNorm {
  /// The scale of each element of the last axis, which starts at one.
  Tensor<T, detail::Normal<Shape<Width>>, Device> weight;
  /// Added to the mean square. The default is the machine epsilon of `double` if `T` is `double`,
  /// and otherwise that of `float`.
  double epsilon = std::numeric_limits<detail::Compute<T>>::epsilon();
  TFDSL_FIELDS(RmsNorm, weight);
  [[nodiscard]] auto tfdsl_settings() const { return std::tie(epsilon); }

  /// Takes an optional `Generator`, then the size of `Width` if that is named or `dynamic`.
  template <class... Arguments>
    requires OneSizePerRunTimeWidth<Shape<Width>, Arguments...>
  explicit(sizeof...(Arguments) > 0) RmsNorm(Arguments&&... arguments)
      : RmsNorm(detail::set_up<Shape<Width>>(arguments...)) {}

  /// Copies the same layer from another device.
  template <CounterpartOf<RmsNorm> Other>
  explicit(detail::devices_differ<Other, RmsNorm>) RmsNorm(const Other& other)
      : weight(to<Device>(other.weight)), epsilon(other.epsilon) {}

  explicit RmsNorm(const detail::Setup& setup)
      : weight(detail::filled_field<decltype(weight)>("RmsNorm", setup.sizes, 1)) {}

  /// `x / sqrt(mean(x^2) + epsilon) * weight`, with the mean over the last axis.
  template <class U, class S, class Other>
    requires SameDtype<T, U> && SameDevice<Device, Other> && InputWidthAgrees<S, Shape<Width>>
  auto operator()(const Tensor<U, S, Other>& x) const {
    return rms_norm(x, weight, epsilon);
  }
};

/// Normalizes [batch, ..., Channels] by the mean and variance of each sample's groups of adjacent
/// channels.
template <OneOf<FloatTypes> T, Index Groups, auto Channels, DeviceType Device = Cpu>
  requires Dimension<Channels> && DividesInto<Channels, Groups>
struct GroupNorm {
  /// The scale of each channel, which starts at one.
  Tensor<T, detail::Normal<Shape<Channels>>, Device> weight,
      /// The shift of each channel, which starts at zero.
      bias;
  /// Added to the variance before its square root is taken. A checkpoint does not store it.
  double epsilon = 1e-5;
  TFDSL_FIELDS(GroupNorm, weight, bias);
  [[nodiscard]] auto tfdsl_settings() const { return std::tie(epsilon); }

  /// Takes an optional `Generator`, then the size of `Channels` if that is named or `dynamic`.
  template <class... Arguments>
    requires OneSizePerRunTimeWidth<Shape<Channels>, Arguments...>
  explicit(sizeof...(Arguments) > 0) GroupNorm(Arguments&&... arguments)
      : GroupNorm(detail::set_up<Shape<Channels>>(arguments...)) {}

  /// Copies the same layer from another device.
  template <CounterpartOf<GroupNorm> Other>
  explicit(detail::devices_differ<Other, GroupNorm>) GroupNorm(const Other& other)
      : weight(to<Device>(other.weight)), bias(to<Device>(other.bias)), epsilon(other.epsilon) {}

  explicit GroupNorm(const detail::Setup& setup)
      : weight(detail::filled_field<decltype(weight)>("GroupNorm", setup.sizes, 1)),
        bias(zeros_like(weight)) {
    detail::check_division("GroupNorm", setup.sizes[0], "groups", Groups);
  }

  /// Normalizes each group over its channels and all positions, then scales and shifts each
  /// channel.
  template <class U, class S, class Other>
    requires SameDtype<T, U> && SameDevice<Device, Other> && RankAtLeast<S, 2> &&
             InputWidthAgrees<S, Shape<Channels>>
  auto operator()(const Tensor<U, S, Other>& x) const {
    return group_norm(x, Groups, weight, bias, epsilon);
  }
};

/// Normalizes each channel of [batch, ..., Channels]: by the batch's mean and variance in training,
/// and by their running averages in evaluation.
template <OneOf<FloatTypes> T, auto Channels, DeviceType Device = Cpu>
  requires Dimension<Channels>
struct BatchNorm {
  /// One running statistic for each channel. It is `float` if `T` is float16 or bfloat16.
  using Statistic = Tensor<detail::Compute<T>, detail::Normal<Shape<Channels>>, Device>;

  /// The scale of each channel, which starts at one.
  Tensor<T, detail::Normal<Shape<Channels>>, Device> weight,
      /// The shift of each channel, which starts at zero.
      bias;
  /// The moving average of the batch means, which starts at zero.
  State<Statistic> running_mean,
      /// The moving average of the unbiased batch variances, which starts at one.
      running_var;
  /// The number of training batches that have updated the running statistics.
  State<Tensor<std::int64_t, Shape<>, Device>> num_batches_tracked;
  /// Added to the variance before its square root is taken. A checkpoint does not store it.
  double epsilon = 1e-5;
  /// The weight of a batch in the running statistics, which PyTorch calls momentum.
  double update_rate = 0.1;
  TFDSL_FIELDS(BatchNorm, weight, bias, running_mean, running_var, num_batches_tracked);
  [[nodiscard]] auto tfdsl_settings() const { return std::tie(epsilon, update_rate); }

  /// Takes an optional `Generator`, then the size of `Channels` if that is named or `dynamic`.
  template <class... Arguments>
    requires OneSizePerRunTimeWidth<Shape<Channels>, Arguments...>
  explicit(sizeof...(Arguments) > 0) BatchNorm(Arguments&&... arguments)
      : BatchNorm(detail::set_up<Shape<Channels>>(arguments...)) {}

  /// Copies the same layer from another device.
  template <CounterpartOf<BatchNorm> Other>
  explicit(detail::devices_differ<Other, BatchNorm>) BatchNorm(const Other& other)
      : weight(to<Device>(other.weight)),
        bias(to<Device>(other.bias)),
        running_mean(to<Device>(other.running_mean)),
        running_var(to<Device>(other.running_var)),
        num_batches_tracked(to<Device>(other.num_batches_tracked)),
        epsilon(other.epsilon),
        update_rate(other.update_rate) {}

  explicit BatchNorm(const detail::Setup& setup)
      : weight(detail::filled_field<decltype(weight)>("BatchNorm", setup.sizes, 1)),
        bias(detail::filled_field<decltype(bias)>("BatchNorm", setup.sizes, 0)),
        running_mean(detail::filled_field<Statistic>("BatchNorm", setup.sizes, 0)),
        running_var(detail::filled_field<Statistic>("BatchNorm", setup.sizes, 1)) {}

  /// In training mode it also updates the running statistics, unless the batch is empty. Training
  /// on a single value per channel throws `ShapeError`.
  template <class U, class S, class Other>
    requires SameDtype<T, U> && SameDevice<Device, Other> && RankAtLeast<S, 2> &&
             InputWidthAgrees<S, Shape<Channels>>
  Tensor<T, detail::Normal<S>, Device> operator()(const Tensor<U, S, Other>& x, Mode mode) const {
    const auto scale = cast<detail::Compute<T>>(weight);
    const auto offset = cast<detail::Compute<T>>(bias);
    // An empty batch, such as a rank's shard of a short one, has no statistics.
    if (mode == Mode::evaluation || x.size() == 0)
      return batch_norm(x, scale, offset, *running_mean, *running_var, {epsilon});
    if (x.size() == weight.size()) {
      detail::fail<ShapeError>(
          "BatchNorm: training needs more than one value a channel, but the input has sizes {}",
          detail::Sizes{detail::Access::value(x).extents});
    }
    const auto step =
        batch_norm_training(x, scale, offset, *running_mean, *running_var, {epsilon, update_rate});
    num_batches_tracked.update(*num_batches_tracked + 1);
    running_mean.update(step.mean);
    running_var.update(step.variance);
    return step.output;
  }
};

}  // namespace nn

template <class T, auto Width, class... Options, class Device>
struct detail::Rebind<nn::LayerNorm<T, Width, Options...>, Device> {
  template <class... Own>
  struct With : std::type_identity<nn::LayerNorm<T, Width, Own...>> {};
  using type = typename RebindOptions<With, Device, Options...>::type;
};

template <class T, auto Width, class From, class Device>
struct detail::Rebind<nn::RmsNorm<T, Width, From>, Device>
    : std::type_identity<nn::RmsNorm<T, Width, Device>> {};

template <class T, Index Groups, auto Channels, class From, class Device>
struct detail::Rebind<nn::GroupNorm<T, Groups, Channels, From>, Device>
    : std::type_identity<nn::GroupNorm<T, Groups, Channels, Device>> {};

template <class T, auto Channels, class From, class Device>
struct detail::Rebind<nn::BatchNorm<T, Channels, From>, Device>
    : std::type_identity<nn::BatchNorm<T, Channels, Device>> {};

}  // namespace tfdsl
