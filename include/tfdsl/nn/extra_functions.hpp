#pragma once

// The ops that <tfdsl/layers.hpp> adds, as layers.

#include <type_traits>
#include <utility>

#include "tfdsl/nn/functions.hpp"
#include "tfdsl/ops/adaptive_pooling.hpp"
#include "tfdsl/ops/extra_activations.hpp"
#include "tfdsl/ops/upsample.hpp"

namespace tfdsl {
namespace nn {

/// PyTorch's `Hardsigmoid`, a piecewise linear sigmoid, as a layer.
struct HardSigmoid : detail::Activation {
  /// `relu6(x + 3) / 6` for each element.
  auto operator()(TypedTensor auto x) const { return tfdsl::hard_sigmoid(std::move(x)); }
};

/// PyTorch's `Hardswish`, a piecewise approximation of SiLU, as a layer.
struct HardSwish : detail::Activation {
  /// `x * relu6(x + 3) / 6` for each element.
  auto operator()(TypedTensor auto x) const { return tfdsl::hard_swish(std::move(x)); }
};

/// The smooth activation Mish as a layer.
struct Mish : detail::Activation {
  /// `x * tanh(softplus(x))` for each element.
  auto operator()(TypedTensor auto x) const { return tfdsl::mish(std::move(x)); }
};

/// Nearest-neighbor upsampling by `Factor`, which is one number or one for each spatial axis.
template <PerAxis Factor>
struct Upsample {
  TFDSL_FIELDS(Upsample);

  /// Repeats each pixel of [batch, spatial..., channels] `Factor` times along each spatial axis.
  template <TensorType T, class S, class Device>
    requires HasBatchSpatialAndChannelAxes<S> && OnePositivePerSpatialAxis<Factor, S>
  auto operator()(const Tensor<T, S, Device>& x) const {
    return tfdsl::upsample<Factor>(x);
  }
};

/// Moves channels into blocks of `Factor` by `Factor` pixels, in PyTorch's channel order.
template <int Factor>
struct PixelShuffle {
  TFDSL_FIELDS(PixelShuffle);

  /// Maps `[batch, H, W, C * Factor^2]` to `[batch, H * Factor, W * Factor, C]`.
  template <TensorType T, class S, class Device>
    requires HasRank<S, 4> && AxesAreMultiplesOf<S, Index{Factor} * Factor, 3>
  auto operator()(const Tensor<T, S, Device>& x) const {
    return tfdsl::pixel_shuffle<Factor>(x);
  }
};

/// Average pooling whose windows are chosen so that the output has the spatial size `Size`.
template <PerAxis Size>
struct AdaptiveAvgPool {
  TFDSL_FIELDS(AdaptiveAvgPool);

  /// Maps [batch, spatial..., channels] to [batch, Size..., channels], for one to three spatial
  /// axes.
  template <OneOf<FloatTypes> T, class S, class Device>
    requires HasBatchSpatialAndChannelAxes<S> && OnePositivePerSpatialAxis<Size, S>
  auto operator()(const Tensor<T, S, Device>& x) const {
    return tfdsl::adaptive_avg_pool<Size>(x);
  }
};

/// Max pooling whose windows are chosen so that the output has the spatial size `Size`.
template <PerAxis Size>
struct AdaptiveMaxPool {
  TFDSL_FIELDS(AdaptiveMaxPool);

  /// Maps [batch, spatial..., channels] to [batch, Size..., channels], for one to three spatial
  /// axes.
  template <OneOf<RealTypes> T, class S, class Device>
    requires HasBatchSpatialAndChannelAxes<S> && OnePositivePerSpatialAxis<Size, S>
  auto operator()(const Tensor<T, S, Device>& x) const {
    return tfdsl::adaptive_max_pool<Size>(x);
  }
};

/// One slope below 0 for each channel, or with `Channels` of 1 for all. They start at 0.25.
template <OneOf<FloatTypes> T, auto Channels = 1, DeviceType Device = Cpu>
  requires Dimension<Channels>
struct PRelu {
  /// The slopes for negative inputs, [Channels], which start at 0.25.
  Tensor<T, detail::Normal<Shape<Channels>>, Device> weight;
  TFDSL_FIELDS(PRelu, weight);

  /// Takes an optional `Generator`, then the size of `Channels` if that is named or `dynamic`.
  template <class... Arguments>
    requires OneSizePerRunTimeWidth<Shape<Channels>, Arguments...>
  explicit(sizeof...(Arguments) > 0) PRelu(Arguments&&... arguments)
      : PRelu(detail::set_up<Shape<Channels>>(arguments...)) {}

  /// Copies the same layer from another device.
  template <CounterpartOf<PRelu> Other>
  explicit(detail::devices_differ<Other, PRelu>) PRelu(const Other& other)
      : weight(to<Device>(other.weight)) {}

  explicit PRelu(const detail::Setup& setup)
      : weight(detail::filled_field<decltype(weight)>("PRelu", setup.sizes, 0.25F)) {}

  /// Gives `x` where it is positive and `weight * x` elsewhere. The channels are the last axis.
  template <class U, class S, class Other>
    requires SameDtype<T, U> && SameDevice<Device, Other> && BroadcastableTo<Shape<Channels>, S>
  auto operator()(Tensor<U, S, Other> x) const {
    return tfdsl::prelu(std::move(x), weight);
  }
};

}  // namespace nn

template <class T, auto Channels, class From, class Device>
struct detail::Rebind<nn::PRelu<T, Channels, From>, Device>
    : std::type_identity<nn::PRelu<T, Channels, Device>> {};

}  // namespace tfdsl
