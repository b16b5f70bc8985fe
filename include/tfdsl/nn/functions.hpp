#pragma once

// Ops as layers with no fields, for a `Sequential` or as the activation of a block.

#include <utility>

#include "tfdsl/nn/layer.hpp"
#include "tfdsl/ops/activations.hpp"
#include "tfdsl/ops/pooling.hpp"
#include "tfdsl/ops/reduce.hpp"
#include "tfdsl/ops/reshape.hpp"
#include "tfdsl/ops/transpose.hpp"
#include "tfdsl/ops/trigonometry.hpp"

namespace tfdsl {
namespace detail {

/// The base of a layer that maps each element by itself.
struct Activation {
  TFDSL_FIELDS(Activation);
};

constexpr Index product_code(const Extents& dims) {
  return count_run_time(dims) > 0 ? dynamic_code : dims.count();
}

}  // namespace detail

namespace nn {

/// The rectified linear unit as a layer.
struct Relu : detail::Activation {
  /// `maximum(x, 0)` for each element.
  auto operator()(TypedTensor auto x) const { return relu(std::move(x)); }
};

/// The exact Gaussian error linear unit as a layer.
struct Gelu : detail::Activation {
  /// `x * (1 + erf(x / sqrt(2))) / 2` for each element.
  auto operator()(TypedTensor auto x) const { return gelu(std::move(x)); }
};

/// GPT-2's approximation of GELU by `tanh` as a layer.
struct GeluTanh : detail::Activation {
  /// `gelu_tanh(x)` for each element.
  auto operator()(TypedTensor auto x) const { return gelu_tanh(std::move(x)); }
};

/// The sigmoid linear unit, or swish, as a layer.
struct Silu : detail::Activation {
  /// `x * sigmoid(x)` for each element.
  auto operator()(TypedTensor auto x) const { return silu(std::move(x)); }
};

/// The logistic function as a layer.
struct Sigmoid : detail::Activation {
  /// `1 / (1 + exp(-x))` for each element.
  auto operator()(TypedTensor auto x) const { return sigmoid(std::move(x)); }
};

/// The hyperbolic tangent as a layer.
struct Tanh : detail::Activation {
  /// `tanh(x)` for each element.
  auto operator()(TypedTensor auto x) const { return tanh(std::move(x)); }
};

/// Any function that captures nothing: `nn::Lambda<[](auto x) { return leaky_relu(x, 0.1); }>`.
template <auto Function>
struct Lambda : detail::Activation {
  /// Returns `Function(x)`, and accepts only the tensors that `Function` accepts.
  template <TypedTensor X>
  auto operator()(X x) const -> decltype(Function(std::move(x))) {
    return Function(std::move(x));
  }
};

/// Takes the maximum of each window of `Size`. The stride is `Size` unless `Settings` gives one.
template <PerAxis Size, Window Settings = Window{}>
struct MaxPool {
  TFDSL_FIELDS(MaxPool);

  /// Pools the spatial axes of [batch, spatial..., channels]. A window with a NaN gives NaN.
  template <OneOf<RealTypes> T, class S, class Device>
    requires HasBatchSpatialAndChannelAxes<S> && PoolingIsValid<Size, Settings, S::rank - 2> &&
             WindowFitsInput<Size, Settings, S>
  auto operator()(const Tensor<T, S, Device>& x) const {
    return max_pool<Size, Settings>(x);
  }
};

/// Takes the mean of each window of `Size`. The stride is `Size` unless `Settings` gives one.
template <PerAxis Size, Window Settings = Window{}>
struct AvgPool {
  TFDSL_FIELDS(AvgPool);

  /// Pools the spatial axes of [batch, spatial..., channels]. Padding does not count in a mean.
  template <OneOf<FloatTypes> T, class S, class Device>
    requires HasBatchSpatialAndChannelAxes<S> && PoolingIsValid<Size, Settings, S::rank - 2> &&
             WindowFitsInput<Size, Settings, S>
  auto operator()(const Tensor<T, S, Device>& x) const {
    return avg_pool<Size, Settings>(x);
  }
};

/// [batch, spatial..., channels] -> [batch, channels].
struct GlobalAvgPool {
  TFDSL_FIELDS(GlobalAvgPool);

  /// The mean of each channel over all the spatial axes.
  template <OneOf<FloatTypes> T, class S, class Device>
    requires HasBatchSpatialAndChannelAxes<S>
  auto operator()(const Tensor<T, S, Device>& x) const {
    return [&]<int... Axis>(std::integer_sequence<int, Axis...>) {
      return mean<(Axis + 1)...>(x);
    }(std::make_integer_sequence<int, S::rank - 2>{});
  }
};

/// [batch, rest...] -> [batch, product], which is `dynamic` unless all the rest are static.
struct Flatten {
  TFDSL_FIELDS(Flatten);

  /// Merges all axes but the first, in row-major order.
  template <TensorType T, class S, class Device>
    requires RankAtLeast<S, 2>
  auto operator()(Tensor<T, S, Device> x) const {
    using namespace detail;
    constexpr Index code = S::rank == 2 ? codes<S>[1] : product_code(codes<S>.part(1, S::rank));
    return splice_axes<1, S::rank - 1, Decode<extents_of(code), S>>(
        x, extents_of(Access::value(x).extents.count(1, S::rank)));
  }
};

/// `Flatten` in the order of [batch, channels, spatial...], which the weights of a PyTorch `Linear`
/// after a convolution expect.
struct FlattenChannelsFirst {
  TFDSL_FIELDS(FlattenChannelsFirst);

  /// Maps [batch, spatial..., channels] to [batch, product], with the channel varying slowest.
  template <TensorType T, class S, class Device>
    requires HasBatchSpatialAndChannelAxes<S>
  auto operator()(const Tensor<T, S, Device>& x) const {
    return [&]<int... Axis>(std::integer_sequence<int, Axis...>) {
      return Flatten()(transpose<0, S::rank - 1, (Axis + 1)...>(x));
    }(std::make_integer_sequence<int, S::rank - 2>{});
  }
};

}  // namespace nn
}  // namespace tfdsl
