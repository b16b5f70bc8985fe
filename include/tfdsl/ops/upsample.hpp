#pragma once

// Changing the resolution of [batch, spatial..., channels] by copying or moving pixels.

#include "tfdsl/ops/convolution.hpp"
#include "tfdsl/ops/rearrange.hpp"
#include "tfdsl/ops/resize.hpp"

namespace tfdsl {
namespace detail {

template <class T, class Device>
Value<T, Device> nearest_along(const Value<T, Device>& x, int axis, Index size,
                               Alignment alignment) {
  constexpr const char* name = "resize_nearest";
  const Index from = x.extents[axis];
  check_resize(name, x.extents, axis, size);
  checked_count(name, extents_of(from, size));
  if (from == size) return x;
  const auto sources = Value<Index, Cpu>::make(name, extents_of(size));
  const auto source = [&](Index i) {
    if (alignment == Alignment::edges) return (2 * i + 1) * from / (2 * size);
    if (alignment == Alignment::origin || size == 1) return i * from / size;
    return (2 * i * (from - 1) + size - 1) / (2 * (size - 1));
  };
  for (Index i = 0; i < size; ++i) sources.writable()[i] = source(i);
  return gathered(name, x, axis, Value<Index, Device>::from(sources));
}

constexpr Extents upsampled_codes(Extents dims, const PerAxis& factor) {
  for (int axis = 1; axis < dims.rank - 1; ++axis)
    dims[axis] = scaled_code(dims[axis], factor.values[axis - 1]);
  return dims;
}

constexpr Index divided_code(Index code, Index parts) {
  return is_static_code(code) || parts == 1 ? code / parts : dynamic_code;
}

template <class S, Index Parts, int... Axis>
inline constexpr bool are_multiples =
    Parts >= 1 &&
    ((!is_static_code(code_at<S, Axis>) || code_at<S, Axis> % std::max<Index>(Parts, 1) == 0) &&
     ...);

inline Index part_of_axis(const char* op, const Extents& x, int axis, Index parts) {
  if (x[axis] % parts == 0) return x[axis] / parts;
  fail<ShapeError>("{}: axis {} of {} is not a multiple of {}", op, axis, Sizes{x}, parts);
}

}  // namespace detail

/// One positive number for all the spatial axes of `S`, or one for each.
template <PerAxis Numbers, class S>
concept OnePositivePerSpatialAxis = Numbers.count > 0 && detail::fits(Numbers, S::rank - 2, 1);

/// As far as the types show.
template <class S, Index Parts, int... Axis>
concept AxesAreMultiplesOf = detail::are_multiples<S, Parts, Axis...>;

/// As `resize_bilinear`, but each pixel is a copy of one, of any dtype. `Alignment::origin` is
/// PyTorch's "nearest". `Alignment::edges` is its "nearest-exact", and `tf.image.resize`.
template <auto Height, auto Width, Alignment Aligned = Alignment::origin, TensorType T, class S,
          class Device, IndexType... Sizes>
  requires Dimension<Height> && Dimension<Width> && (S::rank == 4) &&
           OneSizePerRunTimeDimension<Shape<Height, Width>, sizeof...(Sizes)>
auto resize_nearest(const Tensor<T, S, Device>& images, Sizes... sizes) {
  using namespace detail;
  const Extents to = extents_for<Shape<Height, Width>>(sizes...);
  return Access::tensor<Splice<S, 1, 3, Shape<Height, Width>>>(
      nearest_along(nearest_along(Access::value(images), 2, to[1], Aligned), 1, to[0], Aligned));
}

/// Each pixel `Factor` times along each of one to three spatial axes: `upsample<2>(x)`.
template <PerAxis Factor, TensorType T, class S, class Device>
  requires HasBatchSpatialAndChannelAxes<S> && OnePositivePerSpatialAxis<Factor, S>
auto upsample(const Tensor<T, S, Device>& x) {
  using namespace detail;
  auto value = Access::value(x);
  for (int axis = S::rank - 2; axis > 0; --axis)
    value = repeated(value, axis, Factor.values[axis - 1]);
  return Access::tensor<Decode<upsampled_codes(codes<S>, Factor), S>>(value);
}

/// [batch, H, W, C * Factor^2] -> [batch, H * Factor, W * Factor, C], with the channels in
/// PyTorch's order.
template <int Factor, TensorType T, class S, class Device>
  requires(S::rank == 4 && Factor >= 1) && AxesAreMultiplesOf<S, Index{Factor} * Factor, 3>
auto pixel_shuffle(const Tensor<T, S, Device>& images) {
  using namespace detail;
  constexpr Index area = Index{Factor} * Factor;
  constexpr Extents dims =
      upsampled_codes(codes<S>, Factor).with(3, divided_code(codes<S>[3], area));
  const auto& x = Access::value(images);
  const Index channels = part_of_axis("pixel_shuffle", x.extents, 3, area);
  const auto blocks = reshaped(x, x.extents.splice(3, 4, extents_of(channels, Factor, Factor)));
  return Access::tensor<Decode<dims, S>>(
      reshaped(transposed(blocks, extents_of(0, 1, 4, 2, 5, 3)),
               upsampled_codes(x.extents, Factor).with(3, channels)));
}

/// The inverse of `pixel_shuffle`.
template <int Factor, TensorType T, class S, class Device>
  requires(S::rank == 4) && AxesAreMultiplesOf<S, Factor, 1, 2>
auto pixel_unshuffle(const Tensor<T, S, Device>& images) {
  using namespace detail;
  constexpr const char* name = "pixel_unshuffle";
  constexpr Index area = Index{Factor} * Factor;
  constexpr Extents dims =
      extents_of(codes<S>[0], divided_code(codes<S>[1], Factor), divided_code(codes<S>[2], Factor),
                 scaled_code(codes<S>[3], area));
  const auto& x = Access::value(images);
  const Index height = part_of_axis(name, x.extents, 1, Factor);
  const Index width = part_of_axis(name, x.extents, 2, Factor);
  const auto blocks =
      reshaped(x, x.extents.splice(1, 3, extents_of(height, Factor, width, Factor)));
  return Access::tensor<Decode<dims, S>>(
      reshaped(transposed(blocks, extents_of(0, 1, 3, 5, 2, 4)),
               extents_of(x.extents[0], height, width, x.extents[3] * area)));
}

}  // namespace tfdsl
