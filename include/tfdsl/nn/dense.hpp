#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "tfdsl/core/reflection.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/matmul.hpp"
#include "tfdsl/ops/random.hpp"

namespace tfdsl {
namespace detail {

/// Uniform within ±sqrt(6 / (fan in + fan out)), after Glorot and Bengio (2010).
template <class T>
Value<T, Cpu> glorot_uniform(const char* layer, Generator& generator, const Extents& extents) {
  using C = Compute<T>;
  const auto unit = draw<C>(layer, generator, extents, Distribution::uniform);
  const C limit = std::sqrt(6 / static_cast<C>(std::max<Index>(extents[0] + extents[1], 1)));
  C* const weights = unit.writable();
  std::transform(weights, weights + extents.count(), weights,
                 [limit](C x) { return (2 * x - 1) * limit; });
  return converted<T>(unit);
}

template <class T, class Device>
Value<T, Device> affine(const Value<T, Device>& x, const Value<T, Device>& weight,
                        const Value<T, Device>& bias) {
  check_inner_sizes("Dense", x.extents, weight.extents);
  if (bias.extents[0] != weight.extents[1]) {
    fail<ShapeError>("Dense: the bias has sizes {}, but the weight {}", Sizes{bias.extents},
                     Sizes{weight.extents});
  }
  return product(x, weight, bias);
}

template <class Input, class Width>
inline constexpr bool has_width =
    Input::rank >= 1 && can_match(codes<Input>.back(), codes<Width, Input>[0]);

}  // namespace detail

/// The last dimension of `Input` agrees with the one of `Width`.
template <class Input, class Width>
concept InputWidthAgrees = detail::has_width<Input, Width>;

namespace nn {

/// `matmul(x, weight) + bias`: [..., In] -> [..., Out]. The weight starts Glorot-uniform and the
/// bias at zero, as in Keras. A named `In` or `Out` takes its size from the constructor.
template <OneOf<FloatTypes> T, auto In, auto Out, DeviceType Device = Cpu>
  requires Dimension<In> && Dimension<Out>
struct Dense {
  using WeightShape = detail::Normal<Shape<In, Out>>;
  using BiasShape = detail::Normal<Shape<Out>>;

  Tensor<T, WeightShape, Device> weight;
  Tensor<T, BiasShape, Device> bias;
  TFDSL_FIELDS(Dense, weight, bias);
  static constexpr std::array kernel_fields{"weight"};

  Dense()
    requires OneSizePerRunTimeDimension<WeightShape, 0>
      : Dense(detail::split_default_generator()) {}

  template <IndexType... Sizes>
    requires(sizeof...(Sizes) > 0) && OneSizePerRunTimeDimension<WeightShape, sizeof...(Sizes)>
  explicit Dense(Sizes... sizes) : Dense(detail::split_default_generator(), sizes...) {}

  template <MutableGenerator G, IndexType... Sizes>
    requires OneSizePerRunTimeDimension<WeightShape, sizeof...(Sizes)>
  explicit Dense(G&& generator, Sizes... sizes)
      : weight(detail::Access::tensor<WeightShape>(detail::glorot_uniform<T>(
            "Dense", generator, detail::extents_for<WeightShape>(sizes...)))),
        bias(detail::Access::tensor<BiasShape>(
            detail::Value<T, Device>::filled("Dense", detail::extents_of(weight.dim(1)), {}))) {}

  template <class U, class S, class Other>
    requires SameDtype<T, U> && SameDevice<Device, Other> && InputWidthAgrees<S, Shape<In>>
  auto operator()(const Tensor<U, S, Other>& x) const {
    using detail::Access;
    return Access::tensor<detail::Splice<S, S::rank - 1, S::rank, BiasShape>>(
        detail::affine(Access::value(x), Access::value(weight), Access::value(bias)));
  }
};

}  // namespace nn
}  // namespace tfdsl
