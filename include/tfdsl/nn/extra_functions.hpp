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

// clang-format off
struct HardSigmoid : detail::Activation { auto operator()(TypedTensor auto x) const { return tfdsl::hard_sigmoid(std::move(x)); } };
struct HardSwish : detail::Activation { auto operator()(TypedTensor auto x) const { return tfdsl::hard_swish(std::move(x)); } };
struct Mish : detail::Activation { auto operator()(TypedTensor auto x) const { return tfdsl::mish(std::move(x)); } };
// clang-format on

template <PerAxis Factor>
struct Upsample {
  TFDSL_FIELDS(Upsample);

  template <TensorType T, class S, class Device>
    requires HasBatchSpatialAndChannelAxes<S> && OnePositivePerSpatialAxis<Factor, S>
  auto operator()(const Tensor<T, S, Device>& x) const {
    return tfdsl::upsample<Factor>(x);
  }
};

template <int Factor>
struct PixelShuffle {
  TFDSL_FIELDS(PixelShuffle);

  template <TensorType T, class S, class Device>
    requires HasRank<S, 4> && AxesAreMultiplesOf<S, Index{Factor} * Factor, 3>
  auto operator()(const Tensor<T, S, Device>& x) const {
    return tfdsl::pixel_shuffle<Factor>(x);
  }
};

template <PerAxis Size>
struct AdaptiveAvgPool {
  TFDSL_FIELDS(AdaptiveAvgPool);

  template <OneOf<FloatTypes> T, class S, class Device>
    requires HasBatchSpatialAndChannelAxes<S> && OnePositivePerSpatialAxis<Size, S>
  auto operator()(const Tensor<T, S, Device>& x) const {
    return tfdsl::adaptive_avg_pool<Size>(x);
  }
};

template <PerAxis Size>
struct AdaptiveMaxPool {
  TFDSL_FIELDS(AdaptiveMaxPool);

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
  Tensor<T, detail::Normal<Shape<Channels>>, Device> weight;
  TFDSL_FIELDS(PRelu, weight);

  template <class... Arguments>
    requires OneSizePerRunTimeWidth<Shape<Channels>, Arguments...>
  explicit(sizeof...(Arguments) > 0) PRelu(Arguments&&... arguments)
      : PRelu(detail::set_up<Shape<Channels>>(arguments...)) {}

  template <CounterpartOf<PRelu> Other>
  explicit(detail::devices_differ<Other, PRelu>) PRelu(const Other& other)
      : weight(to<Device>(other.weight)) {}

  explicit PRelu(const detail::Setup& setup)
      : weight(detail::filled_field<decltype(weight)>("PRelu", setup.sizes, 0.25F)) {}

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
