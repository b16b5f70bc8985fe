#pragma once

#include <array>

#include "tfdsl/nn/initializers.hpp"
#include "tfdsl/nn/layer.hpp"
#include "tfdsl/ops/matmul.hpp"

namespace tfdsl {
namespace detail {

/// `bias` may have no buffer.
template <class T, class Device>
Value<T, Device> affine(const Value<T, Device>& x, const Value<T, Device>& weight,
                        const Value<T, Device>& bias) {
  check_inner_sizes("Dense", x.extents, weight.extents);
  const bool has_bias = bias.extents.rank > 0;
  if (has_bias && bias.extents[0] != weight.extents[1]) {
    fail<ShapeError>("Dense: the bias has sizes {}, but the weight {}", Sizes{bias.extents},
                     Sizes{weight.extents});
  }
  if (weight.is_deferred() && weight.deferred().multiply != nullptr) [[unlikely]] {
    return {weight.deferred().multiply(x, weight, bias)};
  }
  return has_bias ? product(x, weight, bias) : product(x, weight);
}

}  // namespace detail

/// The last dimension of `Input` agrees with the one of `Width`.
template <class Input, class Width>
concept InputWidthAgrees = detail::is_last_dimension<Input, Width>;

namespace nn {

/// `matmul(x, weight) + bias`: [..., In] -> [..., Out]. The weight starts Glorot-uniform and the
/// bias at zero, as in Keras.
template <OneOf<FloatTypes> T, auto In, auto Out, OptionAmong<NoBias, Cpu, Cuda>... Options>
  requires Dimension<In> && Dimension<Out>
struct Dense {
  /// `Cuda` if the options name it, and otherwise `Cpu`.
  using Device = detail::DeviceAmong<Options...>;

  /// Has shape [In, Out], the transpose of the weight of PyTorch's `Linear`.
  Tensor<T, detail::Normal<Shape<In, Out>>, Device> weight;
  /// Has shape [Out] and starts at zero. With `NoBias` it is an empty tuple.
  detail::BiasOf<T, Out, Options...> bias;
  TFDSL_FIELDS(Dense, weight, bias);
  /// Names the fields that `pack` packs and whose layout a loader converts.
  static constexpr std::array kernel_fields{"weight"};

  /// Takes an optional `Generator`, then one size for each of `In` and `Out` that is named or
  /// `dynamic`.
  template <class... Arguments>
    requires OneSizePerRunTimeWidth<Shape<In, Out>, Arguments...>
  explicit(sizeof...(Arguments) > 0) Dense(Arguments&&... arguments)
      : Dense(detail::set_up<Shape<In, Out>>(arguments...)) {}

  /// Copies the same layer from another device.
  template <CounterpartOf<Dense> Other>
  explicit(detail::devices_differ<Other, Dense>) Dense(const Other& other)
      : weight(to<Device>(other.weight)), bias(to<Device>(other.bias)) {}

  explicit Dense(detail::Setup setup)
      : weight(
            detail::initial_field<decltype(weight)>(glorot_uniform, setup.generator, setup.sizes)),
        bias(detail::zero_bias<decltype(bias)>("Dense", setup.sizes[1])) {}

  /// Maps [..., In] to [..., Out]. It throws `ShapeError` if a run-time width differs from `In`.
  template <class U, class S, class Other>
    requires SameDtype<T, U> && SameDevice<Device, Other> && InputWidthAgrees<S, Shape<In>>
  auto operator()(const Tensor<U, S, Other>& x) const {
    using namespace detail;
    return Access::tensor<WithWidth<S, Out>>(
        affine(Access::value(x), Access::value(weight), bias_value<T, Device>(bias)));
  }
};

}  // namespace nn

template <class T, auto In, auto Out, class... Options, class Device>
struct detail::Rebind<nn::Dense<T, In, Out, Options...>, Device> {
  template <class... Own>
  struct With : std::type_identity<nn::Dense<T, In, Out, Own...>> {};
  using type = typename RebindOptions<With, Device, Options...>::type;
};

}  // namespace tfdsl
