#pragma once

#include <type_traits>
#include <utility>

#include "tfdsl/nn/dense.hpp"
#include "tfdsl/nn/key_value_cache.hpp"
#include "tfdsl/ops/attention.hpp"

namespace tfdsl {
namespace nn {

/// An option: no position attends to a later one.
struct Causal {};

}  // namespace nn

namespace detail {

template <class S, class Cache, class... Extras>
inline constexpr bool are_attention_extras = sizeof...(Extras) == 0;
template <class S, class Cache>
inline constexpr bool are_attention_extras<S, Cache, Cache&> = true;
template <class S, class Cache, class X>
  requires is_tensor<std::remove_cvref_t<X>>
inline constexpr bool are_attention_extras<S, Cache, X> =
    std::is_same_v<typename std::remove_cvref_t<X>::value_type, bool> &&
    is_key_mask<typename std::remove_cvref_t<X>::shape_type, S>;
/// With a cache the mask is longer than the input, and may have another name.
template <class S, class Cache, class X>
  requires is_tensor<std::remove_cvref_t<X>>
inline constexpr bool are_attention_extras<S, Cache, X, Cache&> =
    are_attention_extras<Resized<S, 1, dynamic_code>, Cache, X>;

/// What may follow the input of an attention layer.
template <class T, class Device>
struct AttentionExtras {
  Value<bool, Device> mask;
  StepStore<Compute<T>, Device>* cache = nullptr;

  explicit AttentionExtras(auto&... extras) { (take(extras), ...); }

  template <class S>
  void take(const Tensor<bool, S, Device>& flags) {
    mask = Access::value(flags);
  }
  void take(nn::KeyValueCache<T, Device>& own) { cache = &Access::value(own); }
};

template <class C>
Attention<C> heads_of(Index heads, Index width) {
  const Index size = check_division("MultiHeadAttention", width, "heads", heads);
  return {.heads = heads, .key_size = size, .value_size = size};
}

/// `projected` is [batch, steps, queries and keys and values].
template <class T, class Device>
Value<T, Device> attended_to_itself(const Value<T, Device>& projected, Index heads, bool is_causal,
                                    const AttentionExtras<T, Device>& extras) {
  using C = Compute<T>;
  using V = Value<C, Device>;
  constexpr const char* name = "MultiHeadAttention";
  const V all = cast_value<C>(projected);
  const Index width = all.extents[2] / 3;
  const Attention<C> job = heads_of<C>(heads, width);
  if (extras.cache == nullptr) {
    return cast_value<T>(attended<C, Device>(job, {is_causal}, {{{0}, {0, width}, {0, 2 * width}}},
                                             {&all, 1}, {extras.mask}));
  }
  check_key_mask(extras.mask, all.extents[0], extras.cache->steps() + all.extents[1]);
  extras.cache->append(name, {heads, job.key_size, job.value_size},
                       sliced(name, all, 2, width, 2 * width));
  return cast_value<T>(extras.cache->attend(name, sliced(name, all, 2, 0, width), heads,
                                            {is_causal}, {extras.mask}));
}

/// The `count` columns from `first` of what a joined projection would give, in the compute type.
template <class T, class Device>
Value<Compute<T>, Device> projected_part(const Value<T, Device>& x, const Value<T, Device>& weight,
                                         const Value<T, Device>& bias, Index first, Index count) {
  constexpr const char* name = "MultiHeadAttention";
  // A slice of a packed weight would be floats.
  if (packed_weight(weight) != nullptr)
    return cast_value<Compute<T>>(sliced(name, affine(x, weight, bias), 2, first, count));
  return cast_value<Compute<T>>(affine(x, sliced(name, weight, 1, first, count),
                                       bias.buffer ? sliced(name, bias, 0, first, count) : bias));
}

template <class T, class Device>
Value<T, Device> attended_to_memory(const Value<T, Device>& x, const Value<T, Device>& memory,
                                    const Value<T, Device>& weight, const Value<T, Device>& bias,
                                    Index heads, const Value<bool, Device>& mask) {
  using C = Compute<T>;
  constexpr const char* name = "MultiHeadAttention";
  if (x.extents[0] != memory.extents[0]) {
    fail<ShapeError>("{}: the batch sizes of {} and {} differ", name, Sizes{x.extents},
                     Sizes{memory.extents});
  }
  const Index width = weight.extents[0];
  const Value<C, Device> inputs[] = {projected_part(x, weight, bias, 0, width),
                                     projected_part(memory, weight, bias, width, 2 * width)};
  return cast_value<T>(
      attended<C, Device>(heads_of<C>(heads, width), {}, {{{0}, {1}, {1, width}}}, inputs, {mask}));
}

template <class T, auto In, auto Out, class... Own>
nn::Dense<T, In, Out, Own...> dense_with(Pack<Own...> /*options*/);

template <class T, auto In, auto Out, class... Options>
using DenseLike = decltype(dense_with<T, In, Out>(Handed<Pack<nn::NoBias, Cuda>, Options...>{}));

}  // namespace detail

/// The optional arguments of an attention layer are, in this order, a `bool` mask of [batch, keys]
/// and a `Cache` that is not const. Either may be left out.
template <class S, class Cache, class... Extras>
concept MaskThenCache = detail::are_attention_extras<S, Cache, Extras...>;

namespace nn {

/// Multi-head attention (Vaswani and others, 2017) on [batch, steps, Width].
template <OneOf<FloatTypes> T, auto Width, auto Heads,
          OptionAmong<Causal, NoBias, Cpu, Cuda>... Options>
  requires Dimension<Width> && Dimension<Heads> && DividesInto<Width, Heads>
struct MultiHeadAttention {
  /// `Cuda` if the options name it, and otherwise `Cpu`.
  using Device = detail::DeviceAmong<Options...>;
  /// The key-value cache that a call takes for incremental decoding.
  using Cache = KeyValueCache<T, Device>;

  /// The queries, the keys and the values, side by side.
  detail::DenseLike<T, Width, detail::scaled_dimension<Width, 3>, Options...> input;
  /// Projects the concatenated heads, from `Width` to `Width`.
  detail::DenseLike<T, Width, Width, Options...> output;
  TFDSL_FIELDS(MultiHeadAttention, input, output);
  [[nodiscard]] auto tfdsl_settings() const { return std::tie(heads_); }

  /// Takes an optional `Generator`, then one size for each of `Width` and `Heads` that is named or
  /// `dynamic`.
  template <class... Arguments>
    requires OneSizePerRunTimeWidth<Shape<Width, Heads>, Arguments...>
  explicit(sizeof...(Arguments) > 0) MultiHeadAttention(Arguments&&... arguments)
      : MultiHeadAttention(detail::set_up<Shape<Width, Heads>>(arguments...)) {}

  /// Copies the same layer from another device.
  template <CounterpartOf<MultiHeadAttention> Other>
  explicit(detail::devices_differ<Other, MultiHeadAttention>) MultiHeadAttention(const Other& other)
      : input(other.input), output(other.output), heads_(other.heads()) {}

  explicit MultiHeadAttention(detail::Setup setup)
      : input(setup.part(setup.sizes[0],
                         3 * detail::checked_count("MultiHeadAttention", setup.sizes.part(0, 1)))),
        output(setup.part(setup.sizes[0], setup.sizes[0])),
        heads_(setup.sizes[1]) {
    detail::heads_of<T>(heads_, setup.sizes[0]);
  }

  /// The number of heads, each of which has `Width / Heads` elements.
  [[nodiscard]] Index heads() const { return heads_; }

  /// Self-attention, called as `layer(x, mask, cache)`; the mask and the cache are each optional.
  /// The mask is [batch, keys], is true at the keys to attend to, and covers the cached steps too.
  /// The keys and values of `x` are appended to the cache.
  template <class U, class S, class Other, class... Extras>
    requires SameDtype<T, U> && SameDevice<Device, Other> && HasRank<S, 3> &&
             InputWidthAgrees<S, Shape<Width>> && MaskThenCache<S, Cache, Extras...>
  auto operator()(const Tensor<U, S, Other>& x, Extras&&... extras) const {
    using namespace detail;
    const auto projected = input(x);
    return finish<S>(attended_to_itself(Access::value(projected), heads_, is_causal,
                                        AttentionExtras<T, Device>(extras...)));
  }

  /// Each step of `x` attends to `memory`, such as an encoder's output, perhaps under a mask.
  template <class S, class Memory, class... Mask>
    requires(!detail::is_among<Causal, Options...>) && HasRank<S, 3> &&
            InputWidthAgrees<S, Shape<Width>> && OtherDimensionsAgree<1, S, Memory> &&
            MaskThenCache<Memory, Cache, Tensor<bool, Mask, Device>...>
  [[nodiscard]] auto cross(const Tensor<T, S, Device>& x, const Tensor<T, Memory, Device>& memory,
                           const Tensor<bool, Mask, Device>&... mask) const {
    using namespace detail;
    return finish<S>(attended_to_memory(
        Access::value(x), Access::value(memory), Access::value(input.weight),
        bias_value<T, Device>(input.bias), heads_, AttentionExtras<T, Device>(mask...).mask));
  }

  /// The keys and values of a memory to which many calls of `cross` attend.
  template <class S>
    requires HasRank<S, 3> && InputWidthAgrees<S, Shape<Width>>
  [[nodiscard]] Cache remember(const Tensor<T, S, Device>& memory) const {
    using namespace detail;
    const Index size = input.weight.dim(0) / heads_;
    Cache cache;
    Access::value(cache).append("MultiHeadAttention", {heads_, size, size}, project(memory, 1, 2));
    return cache;
  }

  /// Each step of `x` attends to the keys and values that `remember` computed.
  template <class S>
    requires(!detail::is_among<Causal, Options...>) && HasRank<S, 3> &&
            InputWidthAgrees<S, Shape<Width>>
  [[nodiscard]] auto cross(const Tensor<T, S, Device>& x, const Cache& memory) const {
    using namespace detail;
    return finish<S>(cast_value<T>(
        Access::value(memory).attend("MultiHeadAttention", project(x, 0, 1), heads_, {}, {})));
  }

 private:
  /// By `count` of the three parts of `input`.
  [[nodiscard]] auto project(const TypedTensor auto& x, Index first, Index count) const {
    using namespace detail;
    const Index width = input.weight.dim(0);
    return projected_part(Access::value(x), Access::value(input.weight),
                          bias_value<T, Device>(input.bias), first * width, count * width);
  }

  static constexpr bool is_causal = detail::is_among<Causal, Options...>;

  template <class S>
  [[nodiscard]] auto finish(const detail::Value<T, Device>& mixed) const {
    using namespace detail;
    return Access::tensor<Normal<S>>(
        affine(mixed, Access::value(output.weight), bias_value<T, Device>(output.bias)));
  }

  Index heads_;
};

}  // namespace nn

template <class T, auto Width, auto Heads, class... Options, class Device>
struct detail::Rebind<nn::MultiHeadAttention<T, Width, Heads, Options...>, Device> {
  template <class... Own>
  struct With : std::type_identity<nn::MultiHeadAttention<T, Width, Heads, Own...>> {};
  using type = typename RebindOptions<With, Device, Options...>::type;
};

}  // namespace tfdsl
