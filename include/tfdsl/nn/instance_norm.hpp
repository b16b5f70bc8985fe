#pragma once

#include <type_traits>

#include "tfdsl/nn/normalization.hpp"

namespace tfdsl {

/// By the mean and variance of each channel of each sample, over its positions: [batch, ...,
/// channels].
template <OneOf<FloatTypes> T, class S, class Device, class U, class Scale, class Offset>
  requires OneOf<U, T, detail::Compute<T>> && RankAtLeast<S, 3> &&
           EachHasOneValuePerChannel<S, Scale, Offset>
auto instance_norm(const Tensor<T, S, Device>& x, const Tensor<U, Scale, Device>& scale,
                   const Tensor<U, Offset, Device>& offset, double epsilon = 1e-5) {
  using namespace detail;
  const Normalization<Compute<T>, Device> norm(
      "instance_norm", Access::value(x), Access::value(scale), Access::value(offset), epsilon);
  Moment<Compute<T>, Device> moments;
  return Access::tensor<Normal<S>>(cast_value<T>(norm.by_groups(1, x.dim(-1), moments)));
}

/// With no scale or offset, which is PyTorch's default.
template <OneOf<FloatTypes> T, class S, class Device>
  requires RankAtLeast<S, 3>
auto instance_norm(const Tensor<T, S, Device>& x, double epsilon = 1e-5) {
  const auto scale = ones<T, Shape<dynamic>, Device>(x.dim(-1));
  return tfdsl::instance_norm(x, scale, tfdsl::zeros_like(scale), epsilon);
}

namespace nn {

/// PyTorch's `InstanceNorm` with `affine=True`.
template <OneOf<FloatTypes> T, auto Channels, DeviceType Device = Cpu>
  requires Dimension<Channels>
struct InstanceNorm {
  /// The scale of each channel, which starts at one.
  Tensor<T, detail::Normal<Shape<Channels>>, Device> weight,
      /// The shift of each channel, which starts at zero.
      bias;
  /// Added to the variance before its square root is taken. A checkpoint does not store it.
  double epsilon = 1e-5;
  TFDSL_FIELDS(InstanceNorm, weight, bias);
  [[nodiscard]] auto tfdsl_settings() const { return std::tie(epsilon); }

  /// Takes an optional `Generator`, then the size of `Channels` if that is named or `dynamic`.
  template <class... Arguments>
    requires OneSizePerRunTimeWidth<Shape<Channels>, Arguments...>
  explicit(sizeof...(Arguments) > 0) InstanceNorm(Arguments&&... arguments)
      : InstanceNorm(detail::set_up<Shape<Channels>>(arguments...)) {}

  /// Copies the same layer from another device.
  template <CounterpartOf<InstanceNorm> Other>
  explicit(detail::devices_differ<Other, InstanceNorm>) InstanceNorm(const Other& other)
      : weight(to<Device>(other.weight)), bias(to<Device>(other.bias)), epsilon(other.epsilon) {}

  explicit InstanceNorm(const detail::Setup& setup)
      : weight(detail::filled_field<decltype(weight)>("InstanceNorm", setup.sizes, 1)),
        bias(tfdsl::zeros_like(weight)) {}

  /// Normalizes each channel of each sample of [batch, spatial..., Channels] over its positions. It
  /// keeps no running statistics, so it takes no `Mode`.
  template <class U, class S, class Other>
    requires SameDtype<T, U> && SameDevice<Device, Other> && RankAtLeast<S, 3> &&
             InputWidthAgrees<S, Shape<Channels>>
  auto operator()(const Tensor<U, S, Other>& x) const {
    return tfdsl::instance_norm(x, weight, bias, epsilon);
  }
};

}  // namespace nn

template <class T, auto Channels, class From, class Device>
struct detail::Rebind<nn::InstanceNorm<T, Channels, From>, Device>
    : std::type_identity<nn::InstanceNorm<T, Channels, Device>> {};

}  // namespace tfdsl
