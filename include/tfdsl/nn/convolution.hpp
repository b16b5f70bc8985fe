#pragma once

// Convolutions over [batch, spatial..., channels]. A weight starts Glorot-uniform and a bias at
// zero.

#include <array>

#include "tfdsl/nn/dense.hpp"
#include "tfdsl/ops/convolution.hpp"

namespace tfdsl {
namespace detail {

/// [taps..., Grouped / groups, Whole].
template <int Axes, PerAxis Size, auto Grouped, auto Whole, int Groups,
          class Channels = Shape<scaled_dimension<Grouped, 1, Groups>, Whole>>
using FilterShape = Decode<codes<Channels>.splice(0, 0, sizes_of(Size, Axes)), Channels>;

inline Extents filter_extents(const char* layer, Extents taps, Index grouped, Index whole,
                              Index groups) {
  check_division(layer, whole, "groups", groups);
  taps.push_back(check_division(layer, grouped, "groups", groups));
  taps.push_back(whole);
  return taps;
}

template <PerAxis Size, int Axes>
inline constexpr bool is_filter_size = Axes >= 1 && Axes <= max_spatial_axes && Size.count > 0 &&
                                       fits(Size, Axes, 1);

}  // namespace detail

/// One positive number, or one for each of one to three axes.
template <PerAxis Size, int SpatialAxes>
concept FilterSizeIsValid = detail::is_filter_size<Size, SpatialAxes>;

namespace nn {

/// `conv<Settings>(x, weight) + bias`, from `In` channels to `Out`.
template <OneOf<FloatTypes> T, int Axes, auto In, auto Out, PerAxis Size,
          Window Settings = Window{}, OptionAmong<NoBias, Cpu, Cuda>... Options>
  requires Dimension<In> && Dimension<Out> && FilterSizeIsValid<Size, Axes> &&
           WindowIsValid<Settings, Axes> && DividesInto<In, Settings.groups> &&
           DividesInto<Out, Settings.groups>
struct Conv {
  /// `Cuda` if the options name it, and otherwise `Cpu`.
  using Device = detail::DeviceAmong<Options...>;
  /// The shape of `weight`: [kernel sizes..., In / groups, Out].
  using Filter = detail::FilterShape<Axes, Size, In, Out, Settings.groups>;

  /// The filters, [kernel sizes..., In / groups, Out], which start Glorot-uniform.
  Tensor<T, Filter, Device> weight;
  /// Has shape [Out] and starts at zero. With `NoBias` it is an empty tuple.
  detail::BiasOf<T, Out, Options...> bias;
  TFDSL_FIELDS(Conv, weight, bias);
  /// Names the fields that `pack` packs and whose layout a loader converts.
  static constexpr std::array kernel_fields{"weight"};

  /// Takes an optional `Generator`, then one size for each of `In` and `Out` that is named or
  /// `dynamic`.
  template <class... Arguments>
    requires OneSizePerRunTimeWidth<Shape<In, Out>, Arguments...>
  explicit(sizeof...(Arguments) > 0) Conv(Arguments&&... arguments)
      : Conv(detail::set_up<Shape<In, Out>>(arguments...)) {}

  /// Copies the same layer from another device.
  template <CounterpartOf<Conv> Other>
  explicit(detail::devices_differ<Other, Conv>) Conv(const Other& other)
      : weight(to<Device>(other.weight)), bias(to<Device>(other.bias)) {}

  explicit Conv(detail::Setup setup)
      : weight(detail::initial_field<decltype(weight)>(
            glorot_uniform, setup.generator,
            detail::filter_extents("Conv", detail::sizes_of(Size, Axes), setup.sizes[0],
                                   setup.sizes[1], Settings.groups))),
        bias(detail::zero_bias<decltype(bias)>("Conv", setup.sizes[1])) {}

  /// Maps [batch, spatial..., In] to [batch, spatial..., Out]. An output spatial size that is not
  /// static is `dynamic`.
  template <class U, class S, class Other>
    requires SameDtype<T, U> && SameDevice<Device, Other> && HasRank<S, Axes + 2> &&
             InputWidthAgrees<S, Shape<In>> && FilterFitsInput<Settings, S, Filter>
  auto operator()(const Tensor<U, S, Other>& x) const {
    using namespace detail;
    return Access::tensor<WithWidth<Decode<slid_codes<Settings, S, Filter>, S>, Out>>(
        convolved_with_bias("Conv", Settings, Access::value(x), Access::value(weight),
                            bias_value<T, Device>(bias)));
  }
};

/// `conv_transpose<Settings>(x, weight, sizes...) + bias`, from `In` channels to `Out`.
template <OneOf<FloatTypes> T, int Axes, auto In, auto Out, PerAxis Size,
          Window Settings = Window{}, OptionAmong<NoBias, Cpu, Cuda>... Options>
  requires Dimension<In> && Dimension<Out> && FilterSizeIsValid<Size, Axes> &&
           WindowIsValid<Settings, Axes> && DividesInto<In, Settings.groups> &&
           DividesInto<Out, Settings.groups>
struct ConvTranspose {
  /// `Cuda` if the options name it, and otherwise `Cpu`.
  using Device = detail::DeviceAmong<Options...>;

  /// The filters, [kernel sizes..., Out / groups, In], which start Glorot-uniform.
  Tensor<T, detail::FilterShape<Axes, Size, Out, In, Settings.groups>, Device> weight;
  /// Has shape [Out] and starts at zero. With `NoBias` it is an empty tuple.
  detail::BiasOf<T, Out, Options...> bias;
  TFDSL_FIELDS(ConvTranspose, weight, bias);
  /// Names the fields that `pack` packs and whose layout a loader converts.
  static constexpr std::array kernel_fields{"weight"};

  /// Takes an optional `Generator`, then one size for each of `In` and `Out` that is named or
  /// `dynamic`.
  template <class... Arguments>
    requires OneSizePerRunTimeWidth<Shape<In, Out>, Arguments...>
  explicit(sizeof...(Arguments) > 0) ConvTranspose(Arguments&&... arguments)
      : ConvTranspose(detail::set_up<Shape<In, Out>>(arguments...)) {}

  /// Copies the same layer from another device.
  template <CounterpartOf<ConvTranspose> Other>
  explicit(detail::devices_differ<Other, ConvTranspose>) ConvTranspose(const Other& other)
      : weight(to<Device>(other.weight)), bias(to<Device>(other.bias)) {}

  explicit ConvTranspose(detail::Setup setup)
      : weight(detail::initial_field<decltype(weight)>(
            glorot_uniform, setup.generator,
            detail::filter_extents("ConvTranspose", detail::sizes_of(Size, Axes), setup.sizes[1],
                                   setup.sizes[0], Settings.groups))),
        bias(detail::zero_bias<decltype(bias)>("ConvTranspose", setup.sizes[1])) {}

  /// Maps [batch, spatial..., In] to [batch, spatial..., Out]. `sizes`, if given, are the output's
  /// spatial sizes. Otherwise each is `size * stride` with `Padding::same`, or else the smallest
  /// possible.
  template <class U, class S, class Other, IndexType... Sizes>
    requires SameDtype<T, U> && SameDevice<Device, Other> && HasRank<S, Axes + 2> &&
             InputWidthAgrees<S, Shape<In>> && (sizeof...(Sizes) == 0 || sizeof...(Sizes) == Axes)
  auto operator()(const Tensor<U, S, Other>& x, Sizes... sizes) const {
    using namespace detail;
    const auto y = conv_transpose<Settings>(x, weight, sizes...);
    return Access::tensor<WithWidth<typename decltype(y)::shape_type, Out>>(
        with_bias("ConvTranspose", Access::value(y), bias_value<T, Device>(bias)));
  }
};

// clang-format off
/// A convolution over [batch, steps, In]. Unlike in PyTorch, the channels come last.
template <OneOf<FloatTypes> T, auto In, auto Out, PerAxis Size, Window Settings = Window{}, OptionAmong<NoBias, Cpu, Cuda>... Options>
using Conv1d = Conv<T, 1, In, Out, Size, Settings, Options...>;
/// A convolution over [batch, height, width, In]. Unlike in PyTorch, the channels come last.
template <OneOf<FloatTypes> T, auto In, auto Out, PerAxis Size, Window Settings = Window{}, OptionAmong<NoBias, Cpu, Cuda>... Options>
using Conv2d = Conv<T, 2, In, Out, Size, Settings, Options...>;
/// A transposed convolution over [batch, steps, In].
template <OneOf<FloatTypes> T, auto In, auto Out, PerAxis Size, Window Settings = Window{}, OptionAmong<NoBias, Cpu, Cuda>... Options>
using ConvTranspose1d = ConvTranspose<T, 1, In, Out, Size, Settings, Options...>;
/// A transposed convolution over [batch, height, width, In].
template <OneOf<FloatTypes> T, auto In, auto Out, PerAxis Size, Window Settings = Window{}, OptionAmong<NoBias, Cpu, Cuda>... Options>
using ConvTranspose2d = ConvTranspose<T, 2, In, Out, Size, Settings, Options...>;
// clang-format on

}  // namespace nn

template <class T, int Rank, auto In, auto Out, PerAxis Size, Window Settings, class... Options,
          class Device>
struct detail::Rebind<nn::Conv<T, Rank, In, Out, Size, Settings, Options...>, Device> {
  template <class... Own>
  struct With : std::type_identity<nn::Conv<T, Rank, In, Out, Size, Settings, Own...>> {};
  using type = typename RebindOptions<With, Device, Options...>::type;
};

template <class T, int Rank, auto In, auto Out, PerAxis Size, Window Settings, class... Options,
          class Device>
struct detail::Rebind<nn::ConvTranspose<T, Rank, In, Out, Size, Settings, Options...>, Device> {
  template <class... Own>
  struct With : std::type_identity<nn::ConvTranspose<T, Rank, In, Out, Size, Settings, Own...>> {};
  using type = typename RebindOptions<With, Device, Options...>::type;
};

}  // namespace tfdsl
