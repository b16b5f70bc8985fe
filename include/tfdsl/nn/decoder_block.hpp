#pragma once

#include <type_traits>

#include "tfdsl/nn/transformer.hpp"

namespace tfdsl {
namespace nn {

/// A causal `TransformerBlock` that also attends to a memory, such as an encoder's output. By
/// default:
///
///     x += dropout(attention(norm1(x)))
///     x += dropout(cross_attention.cross(norm2(x), memory))
///     x += dropout(down(gelu(up(norm3(x)))))
template <OneOf<FloatTypes> T, auto Width, auto Heads, auto Hidden, BlockOption... Options>
  requires Dimension<Width> && Dimension<Heads> && Dimension<Hidden> && DividesInto<Width, Heads>
struct DecoderBlock {
  /// `Cuda` if the options name it, and otherwise `Cpu`.
  using Device = detail::DeviceAmong<Options...>;
  /// The key-value cache that a call takes for incremental decoding.
  using Cache = KeyValueCache<T, Device>;

  /// The `LayerNorm` of the self-attention branch.
  typename detail::BlockParts<T, Width, Heads, Options...>::Norm norm1,
      /// The `LayerNorm` of the cross-attention branch.
      norm2,
      /// The `LayerNorm` of the feed-forward branch.
      norm3;
  /// Causal self-attention: a `MultiHeadAttention` over the steps of the input.
  typename detail::BlockParts<T, Width, Heads, Causal, Options...>::Attender attention;
  /// The `MultiHeadAttention` whose keys and values come from the memory. It is not causal.
  decltype(detail::attention_with<T, Width, Heads>(
      detail::Handed<detail::Pack<NoBias, Cuda>, Options...>{})) cross_attention;
  /// The first feed-forward layer, from `Width` to `Hidden`.
  detail::DenseLike<T, Width, Hidden, Options...> up;
  /// The second feed-forward layer, from `Hidden` back to `Width`.
  detail::DenseLike<T, Hidden, Width, Options...> down;
  /// Applied to each branch before it is added to the residual stream. Its rate is 0 by default.
  Dropout dropout{0};
  TFDSL_FIELDS(DecoderBlock, norm1, attention, norm2, cross_attention, norm3, up, down);
  [[nodiscard]] auto tfdsl_settings() const { return std::tie(dropout); }

  /// Takes an optional `Generator`, then one size for each of `Width`, `Heads` and `Hidden` that is
  /// named or `dynamic`.
  template <class... Arguments>
    requires OneSizePerRunTimeWidth<Shape<Width, Heads, Hidden>, Arguments...>
  explicit(sizeof...(Arguments) > 0) DecoderBlock(Arguments&&... arguments)
      : DecoderBlock(detail::set_up<Shape<Width, Heads, Hidden>>(arguments...)) {}

  /// Copies the same layer from another device.
  template <CounterpartOf<DecoderBlock> Other>
  explicit(detail::devices_differ<Other, DecoderBlock>) DecoderBlock(const Other& other)
      : norm1(other.norm1),
        norm2(other.norm2),
        norm3(other.norm3),
        attention(other.attention),
        cross_attention(other.cross_attention),
        up(other.up),
        down(other.down),
        dropout(other.dropout) {}

  explicit DecoderBlock(detail::Setup setup)
      : norm1(setup.part(setup.sizes[0])),
        norm2(norm1),
        norm3(norm1),
        attention(setup.part(setup.sizes[0], setup.sizes[1])),
        cross_attention(setup.part(setup.sizes[0], setup.sizes[1])),
        up(setup.part(setup.sizes[0], setup.sizes[2])),
        down(setup.part(setup.sizes[2], setup.sizes[0])) {}

  /// Called as `block(x, memory, mode, mask, cache)`. The mask and the cache are each optional, and
  /// go to the self-attention.
  template <class S, class Memory, class... Extras>
    requires HasRank<S, 3> && InputWidthAgrees<S, Shape<Width>> &&
             OtherDimensionsAgree<1, S, Memory> && MaskThenCache<S, Cache, Extras...>
  auto operator()(const Tensor<T, S, Device>& x, const Tensor<T, Memory, Device>& memory, Mode mode,
                  Extras&&... extras) const {
    check_memory(x, memory);
    return run(
        x, [&](const auto& rows) { return cross_attention.cross(rows, memory); }, mode, extras...);
  }

  /// `memory_mask` is [batch, steps of the memory], and true at those that count.
  template <class S, class Memory, class Mask, class... Extras>
    requires HasRank<S, 3> && InputWidthAgrees<S, Shape<Width>> &&
             OtherDimensionsAgree<1, S, Memory> &&
             MaskThenCache<Memory, Cache, Tensor<bool, Mask, Device>> &&
             MaskThenCache<S, Cache, Extras...>
  auto operator()(const Tensor<T, S, Device>& x, const Tensor<T, Memory, Device>& memory,
                  const Tensor<bool, Mask, Device>& memory_mask, Mode mode,
                  Extras&&... extras) const {
    check_memory(x, memory, detail::Access::value(memory_mask));
    return run(
        x, [&](const auto& rows) { return cross_attention.cross(rows, memory, memory_mask); }, mode,
        extras...);
  }

  /// `memory` is what `cross_attention.remember` gave, so that no call computes its keys again.
  template <class S, class... Extras>
    requires HasRank<S, 3> && InputWidthAgrees<S, Shape<Width>> &&
             MaskThenCache<S, Cache, Extras...>
  auto operator()(const Tensor<T, S, Device>& x, const Cache& memory, Mode mode,
                  Extras&&... extras) const {
    detail::Access::value(memory).check_queries("DecoderBlock", detail::Access::value(x).extents,
                                                cross_attention.heads());
    return run(
        x, [&](const auto& rows) { return cross_attention.cross(rows, memory); }, mode, extras...);
  }

 private:
  /// It comes first, so that a refused call has not written to a cache.
  static void check_memory(const TypedTensor auto& x, const TypedTensor auto& memory,
                           const detail::Array& mask = {}) {
    using namespace detail;
    check_same_but_along("DecoderBlock", 1, Access::value(x).extents,
                         Access::value(memory).extents);
    check_key_mask(mask, memory.dim(0), memory.dim(1));
  }

  template <class S, class X = Tensor<T, detail::Normal<S>, Device>>
  [[nodiscard]] X run(const Tensor<T, S, Device>& x, const auto& recall, Mode mode,
                      auto&... extras) const {
    const typename detail::BlockParts<T, Width, Heads, Options...>::Function activation;
    const auto add = [&](const X& rows, const auto& norm, const auto& f) {
      return detail::residual<Options...>("DecoderBlock", rows, norm, f, dropout, mode);
    };
    const X y = add(x, norm1, [&](const auto& rows) { return attention(rows, extras...); });
    return add(add(y, norm2, recall), norm3,
               [&](const auto& rows) { return down(activation(up(rows))); });
  }
};

}  // namespace nn

template <class T, auto Width, auto Heads, auto Hidden, class... Options, class Device>
struct detail::Rebind<nn::DecoderBlock<T, Width, Heads, Hidden, Options...>, Device> {
  template <class... Own>
  struct With : std::type_identity<nn::DecoderBlock<T, Width, Heads, Hidden, Own...>> {};
  using type = typename RebindOptions<With, Device, Options...>::type;
};

}  // namespace tfdsl
