#pragma once

// Convolutions over one to three spatial axes, in TensorFlow's layouts: the input is [batch,
// spatial..., channels] and the filter [taps..., channels, filters]. The filter is not flipped.

#include <cstddef>

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/broadcast.hpp"
#include "tfdsl/ops/cast.hpp"
#include "tfdsl/ops/checks.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/packed_floats.hpp"
#include "tfdsl/ops/sliding.hpp"

namespace tfdsl {
namespace detail {

/// A convolution is linear in its input, its filter and the gradient of its output. This gives one
/// of the three from the other two, so its gradients are convolutions too.
template <class T, class Device>
struct Convolve {
  using V = Value<T, Device>;
  static constexpr Keeps keeps{.inputs = 0b11};
  static constexpr Slope slope = Slope::bilinear;
  const char* name;
  Convolution<T> job;
  Extents result;
  Window settings;

  void explain(const Listener& tell) const {
    if (job.wanted == ConvolutionPart::filter) return;
    tell(op::Convolve{job.windows, settings, job.is_depthwise,
                      job.wanted == ConvolutionPart::input});
  }

  [[nodiscard]] V forward(const V& a, const V& b) const {
    if (checked_count(name, result) == 0 || a.extents.count() == 0 || b.extents.count() == 0) {
      return V::filled(name, result, {});
    }
    V value = V::make(name, result);
    Convolution<T> own = job;
    if (job.wanted == ConvolutionPart::output && !job.is_depthwise) own.packed = packed_factor(b);
    const V second = own.packed != nullptr ? V{} : unpacked(b);
    convolve(V::on, own, unpacked(a).data(), second.buffer ? second.data() : nullptr,
             value.writable());
    return value;
  }

  /// For an output that is not depthwise, of operands that are not empty.
  [[nodiscard]] V forward(const V& x, const V& filter, const V& bias) const {
    Convolve biased = *this;
    biased.job.bias = bias.data();
    return biased.forward(x, filter);
  }

  /// With one filter for all.
  bool to_batch(Batch& batch) {
    const std::size_t images = job.wanted == ConvolutionPart::output ? 0 : 1;
    if (job.wanted == ConvolutionPart::filter || batch.has(1 - images) || batch.has(2))
      return false;
    batch.merge_first_axes(images);
    job.windows.batch *= batch.size();
    result[0] *= batch.size();
    return true;
  }

  void backward(Backward& pass) const {
    if (pass.wants(2)) pass.give(2, sum_to(V{pass.gradient()}, pass.input(2).extents));
    const auto own = static_cast<std::size_t>(job.wanted);
    const auto part_of = [own](std::size_t input) { return input < own ? input : input + 1; };
    for (std::size_t input = 0; input < 2; ++input) {
      if (!pass.wants(input)) continue;
      Convolve next{name, job, pass.input(input).extents, settings};
      next.job.wanted = static_cast<ConvolutionPart>(part_of(input));
      const V gradient{pass.gradient()};
      const V other = conjugated(V{pass.input(1 - input)});
      pass.give(input,
                own < part_of(1 - input) ? run(next, gradient, other) : run(next, other, gradient));
    }
  }
};

constexpr Extents taps_of(const Extents& filter) { return filter.part(0, filter.rank - 2); }

/// Each channel of `x` with its own filter: `filter` is [taps..., 1, channels].
template <class T, class Device>
Value<T, Device> convolved_apart(const char* op, const Sliding& sliding, const Value<T, Device>& x,
                                 const Value<T, Device>& filter) {
  return run(Convolve<T, Device>{op,
                                 {sliding.windows, x.extents.back(), true, ConvolutionPart::output},
                                 sliding.output,
                                 sliding.settings},
             x, filter);
}

/// `f(x, filter)` for each group of the last axes of both, joined.
template <class T, class Device, class F>
Value<T, Device> by_groups(const char* op, const Value<T, Device>& x,
                           const Value<T, Device>& filter, Index groups, const F& f) {
  if (groups == 1) return f(x, filter);
  const int last = x.extents.rank - 1;
  const auto share = [&](const Value<T, Device>& whole, Index group) {
    const Index size = whole.extents.back() / groups;
    return sliced(op, whole, last, group * size, size);
  };
  const Value<T, Device> floats = unpacked(filter);
  PoolVector<Value<T, Device>> parts;
  for (Index group = 0; group < groups; ++group) {
    parts.push_back(f(share(x, group), share(floats, group)));
  }
  return joined(last, parts);
}

/// Whether `channels` and the last two sizes of a filter make that many groups.
constexpr bool make_groups(Index channels, Index depth, Index filters, Index groups) {
  if (groups == infer_groups) groups = depth > 0 && channels > 0 ? channels / depth : 1;
  return groups > 0 && channels == groups * depth && filters % groups == 0;
}

/// `bias` may have no buffer.
template <class T, class Device>
Value<T, Device> with_bias(const char* op, const Value<T, Device>& x,
                           const Value<T, Device>& bias) {
  if (!bias.buffer) return x;
  check_channels(op, x.extents, "bias", bias.extents);
  return mapped<formula::Add>(op, x, bias);
}

template <class T, class Device>
Value<T, Device> convolved(const char* op, const Window& window, const Value<T, Device>& x,
                           const Value<T, Device>& filter, const Value<T, Device>& bias = {}) {
  using V = Value<T, Device>;
  const int last = x.extents.rank - 1;
  const Index channels = x.extents.back();
  const Index depth = filter.extents[last - 1];
  const Index filters = filter.extents.back();
  if (!make_groups(channels, depth, filters, window.groups)) {
    fail<ShapeError>("{}: the channels of {} do not fit the filter {}{}", op, Sizes{x.extents},
                     Sizes{filter.extents},
                     window.groups > 1 ? fmt::format(" in {} groups", window.groups) : "");
  }
  const Index groups = channels > 0 ? channels / depth : 1;
  if (groups > 1 && depth == 1) {
    const Extents wide = x.extents.with(last, filters);
    const V repeated =
        reshaped(tiled(reshaped(x, extents_of(x.extents.count(), 1)), 1, filters / channels), wide);
    const Sliding sliding(op, window, wide, taps_of(filter.extents));
    return with_bias(op, convolved_apart(op, sliding, repeated, filter), bias);
  }
  const Sliding sliding(op, window, x.extents.with(last, depth), taps_of(filter.extents));
  const Convolve<T, Device> each{
      op,
      {sliding.windows, filters / groups, false, ConvolutionPart::output},
      sliding.output.with(last, filters / groups),
      window};
  if (bias.buffer && bias.extents[0] == filters && groups == 1 && x.extents.count() > 0) {
    return run(each, x, filter, bias);
  }
  const auto convolve_group = [&](const V& part, const V& own) { return run(each, part, own); };
  return with_bias(op, by_groups(op, x, filter, groups, convolve_group), bias);
}

/// float16 and bfloat16 are computed in float.
template <class T, class Device>
Value<T, Device> convolved_with_bias(const char* op, const Window& window,
                                     const Value<T, Device>& x, const Value<T, Device>& filter,
                                     const Value<T, Device>& bias) {
  using C = Compute<T>;
  return cast_value<T>(convolved(op, window, cast_value<C>(x), cast_value<C>(filter),
                                 bias.buffer ? cast_value<C>(bias) : Value<C, Device>{}));
}

/// `spatial` is empty, or the result's spatial sizes.
template <class T, class Device>
Value<T, Device> deconvolved(const Window& window, const Value<T, Device>& x,
                             const Value<T, Device>& filter, Extents spatial) {
  using V = Value<T, Device>;
  constexpr const char* name = "conv_transpose";
  const int last = x.extents.rank - 1;
  const Extents taps = taps_of(filter.extents);
  const Index filters = filter.extents.back();
  if (x.extents.back() != filters || filters % window.groups != 0) {
    fail<ShapeError>("{}: the channels of {} do not fit the filter {}", name, Sizes{x.extents},
                     Sizes{filter.extents});
  }
  for (int axis = spatial.rank; axis < taps.rank; ++axis) {
    checked_count(name, extents_of(x.extents[axis + 1], stride_of(window, axis)));
    checked_count(name, extents_of(taps[axis], window.dilation.values[axis]));
    spatial.push_back(input_for(window, axis, x.extents[axis + 1], taps[axis]));
  }
  const bool is_depthwise = window.groups == filters && filter.extents[last - 1] == 1;
  const Index groups = is_depthwise ? 1 : window.groups;
  const Extents result = x.extents.splice(1, last, spatial)
                             .with(last, is_depthwise ? filters : filter.extents[last - 1]);
  checked_count(name, result);
  const Sliding sliding(name, window, result, taps);
  if (sliding.output.with(last, filters) != x.extents) {
    fail<ShapeError>("{}: spatial sizes of {} convolve to {}, not to {}", name, Sizes{spatial},
                     Sizes{sliding.output.with(last, filters)}, Sizes{x.extents});
  }
  const Convolve<T, Device> each{
      name,
      {sliding.windows, filters / groups, is_depthwise, ConvolutionPart::input},
      result,
      window};
  return by_groups(name, x, filter, groups,
                   [&](const V& part, const V& own) { return run(each, own, part); });
}

template <Window Settings, class X, class Filter>
inline constexpr Extents slid_codes = windowed_codes(Settings, codes<X>, taps_of(codes<Filter, X>));

template <Window Settings, class X, class Filter>
inline constexpr bool filter_fits = slid_codes<Settings, X, Filter>.rank > 0;

template <class X, class Filter, int Groups>
inline constexpr bool channels_fit = [] {
  const Index channels = codes<X>.back();
  const Index depth = codes<Filter, X>[X::rank - 2];
  const Index filters = codes<Filter, X>.back();
  if (!is_static_code(channels) || !is_static_code(depth)) {
    return Groups != 1 || can_match(channels, depth);
  }
  return make_groups(channels, depth, is_static_code(filters) ? filters : 0, Groups);
}();

template <class X, class Filter, int Groups>
inline constexpr bool filters_are_channels =
    Groups != infer_groups && can_match(codes<X>.back(), codes<Filter, X>.back());

constexpr Extents transposed_codes(const Window& window, Extents x, const Extents& filter,
                                   bool has_sizes) {
  for (int axis = 0; axis < x.rank - 2; ++axis) {
    const bool is_known = !has_sizes && is_static_code(x[axis + 1]) && is_static_code(filter[axis]);
    const Index size = is_known ? input_for(window, axis, x[axis + 1], filter[axis]) : dynamic_code;
    x[axis + 1] = size < 0 ? dynamic_code : size;
  }
  const Index depth = filter[filter.rank - 2];
  return x.with(x.rank - 1, window.groups == 1 ? depth : scaled_code(depth, window.groups));
}

template <class A, class B>
inline constexpr bool have_same_rank = A::rank == B::rank;

}  // namespace detail

/// The shapes `A` and `B` have the same number of axes.
template <class A, class B>
concept SameRank = detail::have_same_rank<A, B>;

/// The input's channels are `Groups` times the filter's, and the filters divide among the groups.
template <class Input, class Filter, int Groups>
concept ChannelsAgree = detail::channels_fit<Input, Filter, Groups>;

/// The input's channels are the filter's last dimension, and `Groups` is a number.
template <class Input, class Filter, int Groups>
concept TransposedChannelsAgree = detail::filters_are_channels<Input, Filter, Groups>;

/// Along each spatial axis whose sizes are static, the dilated filter fits in the padded input.
template <Window Settings, class Input, class Filter>
concept FilterFitsInput = detail::filter_fits<Settings, Input, Filter>;

/// [batch, spatial..., channels] and [taps..., channels / groups, filters] give [batch, spatial...,
/// filters]. A spatial size that is not static becomes `dynamic`.
template <Window Settings = Window{}, OneOf<NumberTypes> T, class X, class Device, class U,
          class Filter, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && HasBatchSpatialAndChannelAxes<X> &&
           SameRank<X, Filter> && WindowIsValid<Settings, X::rank - 2> &&
           ChannelsAgree<X, Filter, Settings.groups> && FilterFitsInput<Settings, X, Filter>
auto conv(const Tensor<T, X, Device>& x, const Tensor<U, Filter, Other>& filter) {
  using namespace detail;
  using Result =
      Decode<slid_codes<Settings, X, Filter>.with(X::rank - 1, codes<Filter, X>.back()), X, Filter>;
  return Access::tensor<Result>(
      convolved_with_bias("conv", Settings, Access::value(x), Access::value(filter), {}));
}

/// Each channel is convolved with its own `M` filters: [taps..., channels, M] gives `channels * M`.
template <Window Settings = Window{}, OneOf<NumberTypes> T, class X, class Device, class U,
          class Filter, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && HasBatchSpatialAndChannelAxes<X> &&
           SameRank<X, Filter> && WindowIsValid<Settings, X::rank - 2> && (Settings.groups == 1) &&
           ChannelsAgree<X, Filter, 1> && FilterFitsInput<Settings, X, Filter>
auto depthwise_conv(const Tensor<T, X, Device>& x, const Tensor<U, Filter, Other>& filter) {
  using namespace detail;
  using C = Compute<T>;
  constexpr int last = X::rank - 1;
  constexpr Index channels = best_known(codes<X>.back(), codes<Filter, X>[last - 1]);
  constexpr Index each = codes<Filter, X>.back();
  constexpr Index product = is_static_code(each) ? scaled_code(channels, each) : dynamic_code;
  constexpr Index code = each == 1 ? channels : product;
  const auto weights = cast_value<C>(Access::value(filter));
  const Extents& sizes = weights.extents;
  check_channels("depthwise_conv", Access::value(x).extents, "filter",
                 sizes.part(last - 1, last + 1));
  Window window = Settings;
  window.groups = infer_groups;
  const Extents grouped =
      sizes.with(last, sizes.count(last - 1, last + 1)).with(last - 1, sizes[last - 1] > 0 ? 1 : 0);
  return Access::tensor<Decode<slid_codes<Settings, X, Filter>.with(last, code), X, Filter>>(
      cast_value<Canonical<T>>(convolved("depthwise_conv", window, cast_value<C>(Access::value(x)),
                                         reshaped(weights, grouped))));
}

/// The gradient of `conv`'s input, with the same filter and settings, if `x` is that of its output.
/// A stride leaves several spatial sizes possible: `sizes...` choose them, or else they are
/// `size * stride` with `Padding::same`, and otherwise the smallest.
template <Window Settings = Window{}, OneOf<NumberTypes> T, class X, class Device, class U,
          class Filter, class Other, IndexType... Sizes>
  requires SameDtype<T, U> && SameDevice<Device, Other> && HasBatchSpatialAndChannelAxes<X> &&
           SameRank<X, Filter> && WindowIsValid<Settings, X::rank - 2> &&
           TransposedChannelsAgree<X, Filter, Settings.groups> &&
           (sizeof...(Sizes) == 0 || sizeof...(Sizes) + 2 == X::rank)
auto conv_transpose(const Tensor<T, X, Device>& x, const Tensor<U, Filter, Other>& filter,
                    Sizes... sizes) {
  using namespace detail;
  using C = Compute<T>;
  using Result =
      Decode<transposed_codes(Settings, codes<X>, codes<Filter, X>, sizeof...(Sizes) > 0), X,
             Filter>;
  return Access::tensor<Result>(cast_value<Canonical<T>>(
      deconvolved(Settings, cast_value<C>(Access::value(x)), cast_value<C>(Access::value(filter)),
                  extents_of(sizes...))));
}

}  // namespace tfdsl
