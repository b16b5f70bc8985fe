#pragma once

// What the layers share: their options, and how they are constructed.

#include <cstddef>
#include <tuple>
#include <type_traits>

#include "tfdsl/core/reflection.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/random.hpp"
#include "tfdsl/ops/to_device.hpp"

namespace tfdsl {
namespace nn {

// Options follow a layer's sizes in any order, as a device does.

/// The layer has no `bias`.
struct NoBias {};

}  // namespace nn

namespace detail {

template <class... Options>
using DeviceAmong = std::conditional_t<is_among<Cuda, Options...>, Cuda, Cpu>;

/// `Layer<Options...>` on `Device`. Options that name no device mean the CPU.
template <template <class...> class Layer, class Device, class... Options>
struct RebindOptions
    : std::conditional_t<is_among<Cpu, Options...> || is_among<Cuda, Options...> ||
                             SameDevice<Device, Cpu>,
                         Layer<Rebound<Options, Device>...>, Layer<Options..., Device>> {};

/// The options that a layer hands to one within it. They come in the order of `Wanted`, so that the
/// inner layers on two devices are counterparts wherever the device stood.
template <class Wanted, class... Options>
struct Handed;
template <class... Wanted, class... Options>
struct Handed<Pack<Wanted...>, Options...>
    : Union<std::conditional_t<is_among<Wanted, Options...>, Pack<Wanted>, Pack<>>...> {};

/// The sizes of all of a layer's dimensions, static ones too, and a generator of its own.
struct Setup {
  Generator generator;
  Extents sizes;

  /// For a layer within this one.
  Setup part(auto... own_sizes) { return {generator.split(), extents_of(own_sizes...)}; }
};

template <class S>
Setup set_up(MutableGenerator auto&& generator, IndexType auto... sizes) {
  return {generator.split(), extents_for<S>(sizes...)};
}

template <class S>
Setup set_up(IndexType auto... sizes) {
  return {split_default_generator(), extents_for<S>(sizes...)};
}

template <class S, class... Arguments>
inline constexpr bool are_layer_arguments = (IndexType<std::remove_cvref_t<Arguments>> && ...) &&
                                            has_that_many_run_time_sizes<S, sizeof...(Arguments)>;
template <class S, MutableGenerator G, class... Sizes>
inline constexpr bool are_layer_arguments<S, G, Sizes...> =
    (IndexType<std::remove_cvref_t<Sizes>> && ...) &&
    has_that_many_run_time_sizes<S, sizeof...(Sizes)>;

/// A field of the type `X` whose elements are all one number.
template <class X, class T = typename X::value_type>
X filled_field(const char* layer, const Extents& extents, float value) {
  return Access::tensor<typename X::shape_type>(
      Value<T, typename X::device_type>::filled(layer, extents, static_cast<T>(value)));
}

/// A tensor, or with `nn::NoBias` a model with no fields.
template <class T, auto Width, class... Options>
using BiasOf = std::conditional_t<is_among<nn::NoBias, Options...>, std::tuple<>,
                                  Tensor<T, Normal<Shape<Width>>, DeviceAmong<Options...>>>;

template <class Bias>
Bias zero_bias([[maybe_unused]] const char* layer, [[maybe_unused]] Index width) {
  if constexpr (is_tensor<Bias>) {
    return filled_field<Bias>(layer, extents_of(width), 0);
  } else {
    return {};
  }
}

/// Has no buffer if there is no bias.
template <class T, class Device, class Bias>
decltype(auto) bias_value([[maybe_unused]] const Bias& bias) {
  if constexpr (is_tensor<Bias>) {
    return Access::value(bias);
  } else {
    return Value<T, Device>{};
  }
}

/// `Dim * Times / Parts`, which is `dynamic` unless `Dim` is static or stays as it is.
template <auto Dim, Index Times, Index Parts = 1>
inline constexpr auto scaled_dimension = [] {
  if constexpr (Times == Parts) {
    return Dim;
  } else if constexpr (IndexType<Tag<Dim>>) {
    return static_cast<Index>(Dim) * Times / Parts;
  } else {
    return dynamic;
  }
}();

template <auto Dim, auto Parts>
inline constexpr bool divides_into = [] {
  if constexpr (!IndexType<Tag<Parts>>) {
    return true;
  } else if constexpr (IndexType<Tag<Dim>>) {
    return Parts > 0 && static_cast<Index>(Dim) % static_cast<Index>(Parts) == 0;
  } else {
    return Parts > 0;
  }
}();

inline Index check_division(const char* layer, Index width, const char* parts, Index count) {
  if (count > 0 && width % count == 0) return width / count;
  fail<ShapeError>("{}: a width of {} does not divide into {} {}", layer, width, count, parts);
}

template <class S, int Rank>
inline constexpr bool has_rank = S::rank == Rank;

template <class S, auto Width>
using WithWidth = Splice<S, S::rank - 1, S::rank, Shape<Width>>;

}  // namespace detail

/// `Option` is one of the types `Allowed`, which are the options that a layer accepts.
template <class Option, class... Allowed>
concept OptionAmong = detail::is_among<Option, Allowed...>;

/// The arguments of a layer's constructor are an optional `Generator`, then one size for each named
/// or dynamic dimension of `S`.
template <class S, class... Arguments>
concept OneSizePerRunTimeWidth = detail::are_layer_arguments<S, Arguments...>;

/// The shape `S` has exactly `Rank` dimensions.
template <class S, int Rank>
concept HasRank = detail::has_rank<S, Rank>;

/// As far as the types show, `Dim` is a multiple of `Parts`, which is positive.
template <auto Dim, auto Parts>
concept DividesInto = detail::divides_into<Dim, Parts>;

}  // namespace tfdsl
