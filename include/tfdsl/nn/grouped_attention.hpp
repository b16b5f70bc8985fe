#pragma once

#include <optional>
#include <type_traits>

#include "tfdsl/nn/attention.hpp"
#include "tfdsl/ops/rotary.hpp"

namespace tfdsl {
namespace detail {

/// `Heads * Size`, which is `dynamic` unless both are static.
template <auto Heads, auto Size>
inline constexpr auto joined_dimension = [] {
  if constexpr (IndexType<Tag<Heads>> && IndexType<Tag<Size>>) {
    return static_cast<Index>(Heads) * static_cast<Index>(Size);
  } else {
    return dynamic;
  }
}();

/// A layer's queries, keys and values, each [batch, steps, heads * size].
template <class T, class Device>
struct Projections {
  using V = Value<T, Device>;
  static constexpr const char* name = "GroupedQueryAttention";
  V queries;
  V keys;
  V values;
  Index head_size;

  /// It checks all that it can before it writes to a cache.
  V attend(const AttentionOptions& options, const std::optional<RotaryOptions>& rotary,
           const KeyRules<T, Device>& rules, StepStore<T, Device>* cache) {
    const Index batch = queries.extents[0];
    const Index steps = queries.extents[1];
    const Index heads = heads_in(queries);
    const Index group = group_size(heads, heads_in(keys));
    check_same_but_along(name, 1, keys.extents, values.extents);
    if (cache != nullptr) {
      cache->check_batch(name, queries.extents);
      check_options<T>(options);
      check_key_mask(rules.mask, batch, cache->steps() + steps);
      check_bias(rules.bias, extents_of(batch, heads, steps, cache->steps() + steps));
    }
    if (rotary) {
      const Rotation<T, Device> rotation(cache != nullptr ? converted<T>(cache->positions(steps))
                                                          : V::counting(name, extents_of(1, steps)),
                                         head_size, *rotary);
      for (V* x : {&queries, &keys}) {
        const Extents split = extents_of(batch, steps, heads_in(*x), head_size);
        *x = reshaped(rotation(reshaped(*x, split)), x->extents);
      }
    }
    if (cache == nullptr) {
      const V inputs[] = {queries, keys, values};
      return attended<T, Device>(
          {.heads = heads, .key_size = head_size, .value_size = head_size, .group = group}, options,
          {{{0}, {1}, {2}}}, inputs, rules);
    }
    append_to(*cache);
    return cache->attend(name, queries, heads, options, rules);
  }

  void append_to(StepStore<T, Device>& cache) const {
    cache.append(name, {heads_in(keys), head_size, head_size}, joined(2, keys, values));
  }

  [[nodiscard]] Index heads_in(const V& x) const {
    if (x.extents[2] % head_size == 0) return x.extents[2] / head_size;
    fail<ShapeError>("{}: a width of {} is no multiple of a head's {}", name, x.extents[2],
                     head_size);
  }
};

}  // namespace detail

namespace nn {

/// Attention on [batch, steps, Width] in which `Heads` heads of queries share `KeyHeads` of keys
/// and values (Ainslie and others, 2023), with a layer for each projection. It is that of Llama and
/// Mistral, given `Causal`, `NoBias` and a `rotary`.
template <OneOf<FloatTypes> T, auto Width, auto Heads, auto KeyHeads, auto HeadSize,
          OptionAmong<Causal, NoBias, Cpu, Cuda>... Options>
  requires Dimension<Width> && Dimension<Heads> && Dimension<KeyHeads> && Dimension<HeadSize> &&
           DividesInto<Heads, KeyHeads>
struct GroupedQueryAttention {
  /// `Cuda` if the options name it, and otherwise `Cpu`.
  using Device = detail::DeviceAmong<Options...>;
  /// The key-value cache that a call takes for incremental decoding.
  using Cache = KeyValueCache<T, Device>;

  /// The query projection, from `Width` to `Heads * HeadSize`.
  detail::DenseLike<T, Width, detail::joined_dimension<Heads, HeadSize>, Options...> query;
  /// The key projection, from `Width` to `KeyHeads * HeadSize`.
  detail::DenseLike<T, Width, detail::joined_dimension<KeyHeads, HeadSize>, Options...> key,
      /// The value projection, from `Width` to `KeyHeads * HeadSize`.
      value;
  /// Projects the concatenated heads, from `Heads * HeadSize` to `Width`.
  detail::DenseLike<T, detail::joined_dimension<Heads, HeadSize>, Width, Options...> output;
  /// If set, rotary position embeddings are applied to the queries and the keys.
  std::optional<RotaryOptions> rotary;
  /// Multiplies the attention scores. The default is `1 / sqrt(HeadSize)`.
  std::optional<double> scale;
  /// A query sees only the keys that are fewer than this many positions away. 0 sets no limit.
  Index window = 0;
  TFDSL_FIELDS(GroupedQueryAttention, query, key, value, output);
  [[nodiscard]] auto tfdsl_settings() const { return std::tie(rotary, scale, window, head_size_); }

  /// Takes an optional `Generator`, then one size for each of `Width`, `Heads`, `KeyHeads` and
  /// `HeadSize` that is named or `dynamic`.
  template <class... Arguments>
    requires OneSizePerRunTimeWidth<Shape<Width, Heads, KeyHeads, HeadSize>, Arguments...>
  explicit(sizeof...(Arguments) > 0) GroupedQueryAttention(Arguments&&... arguments)
      : GroupedQueryAttention(
            detail::set_up<Shape<Width, Heads, KeyHeads, HeadSize>>(arguments...)) {}

  /// Copies the same layer from another device.
  template <CounterpartOf<GroupedQueryAttention> Other>
  explicit(detail::devices_differ<Other, GroupedQueryAttention>)
      GroupedQueryAttention(const Other& other)
      : query(other.query),
        key(other.key),
        value(other.value),
        output(other.output),
        rotary(other.rotary),
        scale(other.scale),
        window(other.window),
        head_size_(other.head_size()) {}

  explicit GroupedQueryAttention(detail::Setup setup)
      : query(setup.part(setup.sizes[0], columns(setup.sizes[1], setup.sizes[3]))),
        key(setup.part(setup.sizes[0], columns(setup.sizes[2], setup.sizes[3]))),
        value(setup.part(setup.sizes[0], key.weight.dim(1))),
        output(setup.part(query.weight.dim(1), setup.sizes[0])),
        head_size_(setup.sizes[3]) {
    detail::group_size(setup.sizes[1], setup.sizes[2]);
  }

  /// The number of elements in one head's query, key or value: `HeadSize` at run time.
  [[nodiscard]] Index head_size() const { return head_size_; }

  /// Self-attention, called as `layer(x, mask, cache)`. The mask and the cache are each optional,
  /// and are as for `MultiHeadAttention`.
  template <class U, class S, class Other, class... Extras>
    requires SameDtype<T, U> && SameDevice<Device, Other> && HasRank<S, 3> &&
             InputWidthAgrees<S, Shape<Width>> && MaskThenCache<S, Cache, Extras...>
  auto operator()(const Tensor<U, S, Other>& x, Extras&&... extras) const {
    return attend(x, {}, detail::AttentionExtras<T, Device>(extras...));
  }

  /// `bias` is added to the scores, and broadcasts to [batch, Heads, steps, keys].
  template <class S, class Bias, class... Extras>
    requires HasRank<S, 3> && InputWidthAgrees<S, Shape<Width>> &&
             BroadcastableTo<Bias, Shape<dimension<S, 0>, Heads, dimension<S, 1>, dynamic>> &&
             MaskThenCache<S, Cache, Extras...>
  auto operator()(const Tensor<T, S, Device>& x, const Tensor<T, Bias, Device>& bias,
                  Extras&&... extras) const {
    return attend(x, computed(bias), detail::AttentionExtras<T, Device>(extras...));
  }

  /// The keys and values of a memory, such as an encoder's output, for `cross`.
  template <class S>
    requires HasRank<S, 3> && InputWidthAgrees<S, Shape<Width>>
  [[nodiscard]] Cache remember(const Tensor<T, S, Device>& memory) const {
    Cache cache;
    Parts{{}, computed(key(memory)), computed(value(memory)), head_size_}.append_to(
        detail::Access::value(cache));
    return cache;
  }

  /// Each step of `x` attends to all of a memory. Two sequences have no positions in common, so
  /// `rotary` and `window` do not apply.
  template <class S>
    requires(!detail::is_among<Causal, Options...>) && HasRank<S, 3> &&
            InputWidthAgrees<S, Shape<Width>>
  [[nodiscard]] auto cross(const Tensor<T, S, Device>& x, const Cache& memory) const {
    return finish<S>(detail::Access::value(memory).attend(
        Parts::name, computed(query(x)), query.weight.dim(1) / head_size_, {.scale = scale}, {}));
  }

 private:
  using Computed = detail::Value<detail::Compute<T>, Device>;
  using Parts = detail::Projections<detail::Compute<T>, Device>;

  static Index columns(Index heads, Index size) {
    if (heads > 0 && size > 0)
      return detail::checked_count(Parts::name, detail::extents_of(heads, size));
    detail::fail<ShapeError>("{}: there cannot be {} heads of size {}", Parts::name, heads, size);
  }

  static Computed computed(const TypedTensor auto& x) {
    return detail::cast_value<detail::Compute<T>>(detail::Access::value(x));
  }

  template <class U, class S>
  [[nodiscard]] auto attend(const Tensor<U, S, Device>& x, const Computed& bias,
                            const detail::AttentionExtras<T, Device>& extras) const {
    Parts parts{computed(query(x)), computed(key(x)), computed(value(x)), head_size_};
    return finish<S>(parts.attend({detail::is_among<Causal, Options...>, scale, window}, rotary,
                                  {.mask = extras.mask, .bias = bias}, extras.cache));
  }

  template <class S>
  [[nodiscard]] auto finish(const Computed& mixed) const {
    using namespace detail;
    return Access::tensor<Normal<S>>(affine(cast_value<T>(mixed), Access::value(output.weight),
                                            bias_value<T, Device>(output.bias)));
  }

  Index head_size_;
};

}  // namespace nn

template <class T, auto Width, auto Heads, auto KeyHeads, auto HeadSize, class... Options,
          class Device>
struct detail::Rebind<nn::GroupedQueryAttention<T, Width, Heads, KeyHeads, HeadSize, Options...>,
                      Device> {
  template <class... Own>
  struct With
      : std::type_identity<nn::GroupedQueryAttention<T, Width, Heads, KeyHeads, HeadSize, Own...>> {
  };
  using type = typename RebindOptions<With, Device, Options...>::type;
};

}  // namespace tfdsl
