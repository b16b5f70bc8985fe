#pragma once

// Pooling over the one to three spatial axes of [batch, spatial..., channels]. Padding takes no
// part in a maximum or a mean.

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/cast.hpp"
#include "tfdsl/ops/convolution.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/sliding.hpp"

namespace tfdsl {
namespace detail {

/// Where in `x` each window has its largest element.
template <class T, class Device>
struct Winners {
  using V = Value<T, Device>;
  using Gradient = None;
  static constexpr const char* name = "max_pool";
  Sliding sliding;

  [[nodiscard]] Value<Index, Device> forward(const V& x, const V& largest) const {
    auto winners = Value<Index, Device>::make(name, sliding.output);
    if (winners.extents.count() > 0)
      find_in_windows(V::on, sliding.windows, x.data(), largest.data(), winners.writable());
    return winners;
  }
};

template <class T, class Device>
struct MaxPool {
  using V = Value<T, Device>;
  static constexpr const char* name = "max_pool";
  static constexpr Keeps keeps{.inputs = 1, .output = true};
  Sliding sliding;

  void explain(const Listener& tell) const { tell(op::MaxPool{sliding.windows, sliding.settings}); }

  [[nodiscard]] V forward(const V& x) const {
    V result = V::make(name, sliding.output);
    if (result.extents.count() > 0) {
      max_windows(V::on, sliding.windows, x.data(), result.writable());
    }
    return result;
  }

  bool to_batch(Batch& batch) {
    batch.merge_first_axes(0);
    sliding.windows.batch *= batch.size();
    sliding.output[0] *= batch.size();
    return true;
  }

  void backward(Backward& pass) const {
    const V x{pass.input(0)};
    if (!pass.is_recorded()) {
      V gradient = V::make(name, x.extents);
      max_windows_gradient(V::on, sliding.windows, x.data(), V{pass.output()}.data(),
                           V{pass.gradient()}.data(), gradient.writable());
      return pass.give(0, std::move(gradient));
    }
    const auto winners = run(Winners<T, Device>{sliding}, x, V{pass.output()});
    const ScatterSum<T, Device> to_winners{name, 0, extents_of(x.extents.count())};
    pass.give(0, reshaped(run(to_winners, V{pass.gradient()}, winners), x.extents));
  }
};

/// A convolution with ones, over that of an image of ones.
template <class T, class Device>
Value<T, Device> window_means(const Window& window, const Extents& taps,
                              const Value<T, Device>& x) {
  using V = Value<T, Device>;
  constexpr const char* name = "avg_pool";
  const auto sums = [&](const V& image) {
    const V filter =
        V::filled(name, taps.splice(taps.rank, taps.rank, extents_of(1, image.extents.back())), 1);
    return convolved_apart(name, Sliding(name, window, image.extents, taps), image, filter);
  };
  const V unit_image = V::filled(name, x.extents.with(0, 1).with(x.extents.rank - 1, 1), 1);
  return mapped<formula::Divide>(name, sums(x), sums(unit_image));
}

template <PerAxis Size, Window Settings, class S>
struct Pooling {
  static constexpr Extents taps = sizes_of(Size, S::rank - 2);
  static constexpr Window window{.stride = Settings.stride.count > 0 ? Settings.stride : Size,
                                 .padding = Settings.padding,
                                 .dilation = Settings.dilation,
                                 .ceil_mode = Settings.ceil_mode};
  static constexpr Extents result = windowed_codes(window, codes<S>, taps);

  /// An axis that is empty, or lies between two taps, would leave windows that hold only padding.
  static void check(const char* op, const Extents& x) {
    for (int axis = 0; axis < taps.rank; ++axis) {
      const Slide own = slide(window, axis, x[axis + 1], taps[axis]);
      if (own.input == 0 && margins_of(window.padding, axis) > 0) {
        fail<ShapeError>("{}: spatial axis {} of {} is empty", op, axis, Sizes{x});
      }
      if (own.input < own.dilation && own.before > 0) {
        fail<ShapeError>("{}: spatial axis {} of {} is padded, and shorter than the dilation, {}",
                         op, axis, Sizes{x}, own.dilation);
      }
    }
  }
};

template <PerAxis Size, Window Settings, int Axes>
inline constexpr bool is_valid_pooling = [] {
  bool holds =
      Size.count > 0 && fits(Size, Axes, 1) && fits(Settings, Axes) && Settings.groups == 1;
  for (int axis = 0; axis < Axes; ++axis) {
    const Index span = span_of(Settings, axis, Size.values[axis]);
    holds = holds && Settings.padding.before.values[axis] < span &&
            Settings.padding.after.values[axis] < span;
  }
  return holds;
}();

template <PerAxis Size, Window Settings, class S>
inline constexpr bool pooling_fits = Pooling<Size, Settings, S>::result.rank > 0;

}  // namespace detail

/// As `WindowIsValid`, with no groups, and less padding than the window spans.
template <PerAxis Size, Window Settings, int SpatialAxes>
concept PoolingIsValid = detail::is_valid_pooling<Size, Settings, SpatialAxes>;

/// Along each spatial axis whose size is static, the pooling window fits in the padded input.
template <PerAxis Size, Window Settings, class Input>
concept WindowFitsInput = detail::pooling_fits<Size, Settings, Input>;

/// `max_pool<2>(x)`, or `max_pool<3, Window{.stride = 2, .padding = 1}>(x)`. NaN wins. A tie gives
/// the whole gradient to the first in row-major order.
template <PerAxis Size, Window Settings = Window{}, OneOf<RealTypes> T, class S, class Device>
  requires HasBatchSpatialAndChannelAxes<S> && PoolingIsValid<Size, Settings, S::rank - 2> &&
           WindowFitsInput<Size, Settings, S>
auto max_pool(const Tensor<T, S, Device>& x) {
  using namespace detail;
  using Pool = Pooling<Size, Settings, S>;
  const auto value = cast_value<Compute<T>>(Access::value(x));
  Pool::check("max_pool", value.extents);
  const MaxPool<Compute<T>, Device> op{
      Sliding("max_pool", Pool::window, value.extents, Pool::taps)};
  return Access::tensor<Decode<Pool::result, S>>(cast_value<Canonical<T>>(run(op, value)));
}

/// The mean of each window of [batch, spatial..., channels], as in `avg_pool<2>(x)`. Padding is not
/// counted, as with PyTorch's `count_include_pad=False`.
template <PerAxis Size, Window Settings = Window{}, OneOf<FloatTypes> T, class S, class Device>
  requires HasBatchSpatialAndChannelAxes<S> && PoolingIsValid<Size, Settings, S::rank - 2> &&
           WindowFitsInput<Size, Settings, S>
auto avg_pool(const Tensor<T, S, Device>& x) {
  using namespace detail;
  using Pool = Pooling<Size, Settings, S>;
  Pool::check("avg_pool", Access::value(x).extents);
  return Access::tensor<Decode<Pool::result, S>>(cast_value<T>(
      window_means(Pool::window, Pool::taps, cast_value<Compute<T>>(Access::value(x)))));
}

}  // namespace tfdsl
