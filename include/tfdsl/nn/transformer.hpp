#pragma once

#include <type_traits>
#include <utility>

#include "tfdsl/nn/attention.hpp"
#include "tfdsl/nn/dropout.hpp"
#include "tfdsl/nn/functions.hpp"
#include "tfdsl/nn/normalization.hpp"
#include "tfdsl/ops/arithmetic.hpp"
#include "tfdsl/ops/naming.hpp"

namespace tfdsl {
namespace nn {

/// An option: each norm comes after its sum, as in the first transformer and in BERT.
struct PostNorm {};

}  // namespace nn

namespace detail {

template <class Option>
inline constexpr bool is_block_option =
    is_among<Option, nn::Causal, nn::PostNorm, nn::NoBias, Cpu, Cuda> ||
    std::is_base_of_v<Activation, Option>;

template <class Default, class... Options>
using ActivationAmong =
    FirstNonVoid<std::conditional_t<std::is_base_of_v<Activation, Options>, Options, void>...,
                 Default>;

template <class T, auto Width, class... Own>
nn::LayerNorm<T, Width, Own...> norm_with(Pack<Own...> /*options*/);

template <class T, auto Width, auto Heads, class... Own>
nn::MultiHeadAttention<T, Width, Heads, Own...> attention_with(Pack<Own...> /*options*/);

template <class T, auto Width, auto Heads, class... Options>
struct BlockParts {
  using Norm = decltype(norm_with<T, Width>(Handed<Pack<nn::NoBias, Cuda>, Options...>{}));
  using Attender = decltype(attention_with<T, Width, Heads>(
      Handed<Pack<nn::Causal, nn::NoBias, Cuda>, Options...>{}));
  using Function = ActivationAmong<nn::Gelu, Options...>;
};

/// `x + dropout(f(norm(x)))`, or with `nn::PostNorm` the norm of the sum.
template <class... Options, class X>
auto residual(const char* block, const X& x, const auto& norm, const auto& f,
              const nn::Dropout& dropout, Mode mode) {
  using S = Normal<typename X::shape_type>;
  if constexpr (is_among<nn::PostNorm, Options...>) {
    return norm(dropout(retype<S>(block, f(x)), mode) + x);
  } else {
    return dropout(retype<S>(block, f(norm(x))), mode) + x;
  }
}

}  // namespace detail

/// `nn::Causal`, `nn::PostNorm`, `nn::NoBias`, a device, or an activation such as `nn::Relu`.
template <class Option>
concept BlockOption = detail::is_block_option<Option>;

namespace nn {

/// On [batch, steps, Width], with `Hidden` units between `up` and `down`. By default:
///
///     x += dropout(attention(norm1(x)))
///     x += dropout(down(gelu(up(norm2(x)))))
template <OneOf<FloatTypes> T, auto Width, auto Heads, auto Hidden, BlockOption... Options>
  requires Dimension<Width> && Dimension<Heads> && Dimension<Hidden> && DividesInto<Width, Heads>
struct TransformerBlock {
  /// `Cuda` if the options name it, and otherwise `Cpu`.
  using Device = detail::DeviceAmong<Options...>;
  /// The key-value cache that a call takes for incremental decoding.
  using Cache = KeyValueCache<T, Device>;

  /// The `LayerNorm` of the attention branch.
  typename detail::BlockParts<T, Width, Heads, Options...>::Norm norm1,
      /// The `LayerNorm` of the feed-forward branch.
      norm2;
  /// The self-attention: a `MultiHeadAttention`, which is causal if the options include `Causal`.
  typename detail::BlockParts<T, Width, Heads, Options...>::Attender attention;
  /// The first feed-forward layer, from `Width` to `Hidden`.
  detail::DenseLike<T, Width, Hidden, Options...> up;
  /// The second feed-forward layer, from `Hidden` back to `Width`.
  detail::DenseLike<T, Hidden, Width, Options...> down;
  /// Applied to each branch before it is added to the residual stream. Its rate is 0 by default.
  Dropout dropout{0};
  TFDSL_FIELDS(TransformerBlock, norm1, attention, norm2, up, down);
  [[nodiscard]] auto tfdsl_settings() const { return std::tie(dropout); }

  /// Takes an optional `Generator`, then one size for each of `Width`, `Heads` and `Hidden` that is
  /// named or `dynamic`.
  template <class... Arguments>
    requires OneSizePerRunTimeWidth<Shape<Width, Heads, Hidden>, Arguments...>
  explicit(sizeof...(Arguments) > 0) TransformerBlock(Arguments&&... arguments)
      : TransformerBlock(detail::set_up<Shape<Width, Heads, Hidden>>(arguments...)) {}

  /// Copies the same layer from another device.
  template <CounterpartOf<TransformerBlock> Other>
  explicit(detail::devices_differ<Other, TransformerBlock>) TransformerBlock(const Other& other)
      : norm1(other.norm1),
        norm2(other.norm2),
        attention(other.attention),
        up(other.up),
        down(other.down),
        dropout(other.dropout) {}

  explicit TransformerBlock(detail::Setup setup)
      : norm1(setup.part(setup.sizes[0])),
        norm2(norm1),
        attention(setup.part(setup.sizes[0], setup.sizes[1])),
        up(setup.part(setup.sizes[0], setup.sizes[2])),
        down(setup.part(setup.sizes[2], setup.sizes[0])) {}

  /// Called as `block(x, mode, mask, cache)`. The mask and the cache are each optional, and are as
  /// for `MultiHeadAttention`.
  template <class U, class S, class Other, class... Extras>
    requires SameDtype<T, U> && SameDevice<Device, Other> && HasRank<S, 3> &&
             InputWidthAgrees<S, Shape<Width>> && MaskThenCache<S, Cache, Extras...>
  Tensor<T, detail::Normal<S>, Device> operator()(const Tensor<U, S, Other>& x, Mode mode,
                                                  Extras&&... extras) const {
    const typename detail::BlockParts<T, Width, Heads, Options...>::Function activation;
    const auto attend = [&](const auto& rows) { return attention(rows, extras...); };
    const auto feed = [&](const auto& rows) { return down(activation(up(rows))); };
    const auto y =
        detail::residual<Options...>("TransformerBlock", x, norm1, attend, dropout, mode);
    return detail::residual<Options...>("TransformerBlock", y, norm2, feed, dropout, mode);
  }
};

}  // namespace nn

template <class T, auto Width, auto Heads, auto Hidden, class... Options, class Device>
struct detail::Rebind<nn::TransformerBlock<T, Width, Heads, Hidden, Options...>, Device> {
  template <class... Own>
  struct With : std::type_identity<nn::TransformerBlock<T, Width, Heads, Hidden, Own...>> {};
  using type = typename RebindOptions<With, Device, Options...>::type;
};

}  // namespace tfdsl
