#pragma once

#include <type_traits>

#include "tfdsl/nn/transformer.hpp"

namespace tfdsl {

/// `nn::NoBias`, a device, or an activation such as `nn::Gelu`.
template <class Option>
concept FeedForwardOption = BlockOption<Option> && !OptionAmong<Option, nn::Causal, nn::PostNorm>;

namespace nn {

/// `down(activation(gate(x)) * up(x))` on [..., Width] (Shazeer, 2020). The activation is `Silu`
/// unless the options name one, which makes it SwiGLU.
template <OneOf<FloatTypes> T, auto Width, auto Hidden, FeedForwardOption... Options>
  requires Dimension<Width> && Dimension<Hidden>
struct GatedFeedForward {
  /// `Cuda` if the options name it, and otherwise `Cpu`.
  using Device = detail::DeviceAmong<Options...>;

  /// The projection from `Width` to `Hidden` that goes through the activation.
  detail::DenseLike<T, Width, Hidden, Options...> gate,
      /// The projection from `Width` to `Hidden` that the activated gate multiplies.
      up;
  /// The projection from `Hidden` back to `Width`.
  detail::DenseLike<T, Hidden, Width, Options...> down;
  TFDSL_FIELDS(GatedFeedForward, gate, up, down);

  /// Takes an optional `Generator`, then one size for each of `Width` and `Hidden` that is named or
  /// `dynamic`.
  template <class... Arguments>
    requires OneSizePerRunTimeWidth<Shape<Width, Hidden>, Arguments...>
  explicit(sizeof...(Arguments) > 0) GatedFeedForward(Arguments&&... arguments)
      : GatedFeedForward(detail::set_up<Shape<Width, Hidden>>(arguments...)) {}

  /// Copies the same layer from another device.
  template <CounterpartOf<GatedFeedForward> Other>
  explicit(detail::devices_differ<Other, GatedFeedForward>) GatedFeedForward(const Other& other)
      : gate(other.gate), up(other.up), down(other.down) {}

  explicit GatedFeedForward(detail::Setup setup)
      : gate(setup.part(setup.sizes[0], setup.sizes[1])),
        up(setup.part(setup.sizes[0], setup.sizes[1])),
        down(setup.part(setup.sizes[1], setup.sizes[0])) {}

  /// Maps [..., Width] to the same shape. It adds no norm and no residual connection.
  template <class U, class S, class Other>
    requires SameDtype<T, U> && SameDevice<Device, Other> && InputWidthAgrees<S, Shape<Width>>
  auto operator()(const Tensor<U, S, Other>& x) const {
    const detail::ActivationAmong<Silu, Options...> activation;
    return detail::retype<detail::Normal<S>>("GatedFeedForward", down(activation(gate(x)) * up(x)));
  }
};

}  // namespace nn

template <class T, auto Width, auto Hidden, class... Options, class Device>
struct detail::Rebind<nn::GatedFeedForward<T, Width, Hidden, Options...>, Device> {
  template <class... Own>
  struct With : std::type_identity<nn::GatedFeedForward<T, Width, Hidden, Own...>> {};
  using type = typename RebindOptions<With, Device, Options...>::type;
};

}  // namespace tfdsl
