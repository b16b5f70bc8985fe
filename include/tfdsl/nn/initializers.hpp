#pragma once

// The first values of weights. A kernel is [taps..., in, out]; its fan in is the product of all but
// `out`, and its fan out that of all but `in`.

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/nn/undrawn.hpp"
#include "tfdsl/ops/linalg.hpp"
#include "tfdsl/ops/random.hpp"

namespace tfdsl {
namespace detail {

/// `centre + spread * x`, for an `x` of the distribution.
template <class T>
Value<T, Cpu> drawn_weights(Generator& generator, const Extents& extents, Distribution distribution,
                            double centre, double spread) {
  using C = Compute<T>;
  if (!holds_finite(centre) || !holds_finite(spread) || spread < 0) {
    fail<ValueError>("initialize: the values cannot lie at {} with a spread of {}", centre, spread);
  }
  stop_recording("it initializes weights");
  auto values = draw<C, Cpu>("initialize", generator, extents, distribution);
  Value<C, Cpu>::unshare(values);
  C* const first = values.writable();
  std::transform(first, first + extents.count(), first,
                 [=](C x) { return static_cast<C>(centre + spread * x); });
  return converted<T>(values);
}

}  // namespace detail

namespace nn {

/// Draws each weight uniformly between `low` and `high`, whatever the layer's size.
struct RandomUniform {
  /// The lower bound, which must be finite.
  double low = -0.05;
  /// The upper bound. One below `low` is a `ValueError`.
  double high = 0.05;
};

/// Draws each weight from a normal distribution that is not truncated.
struct RandomNormal {
  /// The center of the distribution, which must be finite.
  double mean = 0;
  /// The standard deviation. A negative one is a `ValueError`.
  double deviation = 0.05;
};

/// What `VarianceScaling` divides by. For a weight of [kernel sizes..., in, out], the fan-in is the
/// product of all sizes but `out`, and the fan-out that of all but `in`.
enum class Fan {
  in,       ///< The fan-in.
  out,      ///< The fan-out.
  average,  ///< The mean of the two.
};

/// A variance of `scale / fan`. As in Keras, a normal one is cut at two deviations, and widened to
/// make up for that.
struct VarianceScaling {
  /// The variance times the fan: 1 for Glorot and LeCun, and 2 for He.
  double scale = 1;
  /// Whether `scale` is divided by the fan-in, the fan-out or their average.
  Fan fan = Fan::in;
  /// Whether the distribution is uniform. Otherwise it is a truncated normal.
  bool uniform = false;
};

/// Uniform with variance `2 / (fan_in + fan_out)`, for tanh (Glorot and Bengio, 2010).
inline constexpr VarianceScaling glorot_uniform{1, Fan::average, true};
/// Truncated normal with variance `2 / (fan_in + fan_out)`, for tanh (Glorot and Bengio, 2010).
inline constexpr VarianceScaling glorot_normal{1, Fan::average, false};
/// Uniform with variance `2 / fan_in`, for relu (He, Zhang, Ren and Sun, 2015).
inline constexpr VarianceScaling he_uniform{2, Fan::in, true};
/// Truncated normal with variance `2 / fan_in`, for relu (He, Zhang, Ren and Sun, 2015).
inline constexpr VarianceScaling he_normal{2, Fan::in, false};
/// Uniform with variance `1 / fan_in`, for selu.
inline constexpr VarianceScaling lecun_uniform{1, Fan::in, true};
/// Truncated normal with variance `1 / fan_in`, for selu.
inline constexpr VarianceScaling lecun_normal{1, Fan::in, false};

/// As a matrix whose columns are the last axis: its columns or rows, whichever are fewer, are
/// orthogonal and of length `gain`.
struct Orthogonal {
  /// Multiplies the orthonormal matrix.
  double gain = 1;
};

/// A rule that `initialize` accepts: `RandomUniform`, `RandomNormal`, `VarianceScaling` or
/// `Orthogonal`.
template <class I>
concept Initializer = detail::is_among<I, RandomUniform, RandomNormal, VarianceScaling, Orthogonal>;

}  // namespace nn

namespace detail {

template <class T>
Value<T, Cpu> initial(const nn::RandomUniform& rule, Generator& generator, const Extents& extents) {
  return drawn_weights<T>(generator, extents, Distribution::uniform, rule.low,
                          rule.high - rule.low);
}

template <class T>
Value<T, Cpu> initial(const nn::RandomNormal& rule, Generator& generator, const Extents& extents) {
  return drawn_weights<T>(generator, extents, Distribution::normal, rule.mean, rule.deviation);
}

template <class T>
Value<T, Cpu> initial(const nn::VarianceScaling& rule, Generator& generator,
                      const Extents& extents) {
  constexpr double truncated_deviation = 0.87962566103423978;
  checked_count("initialize", extents);
  const Index taps = extents.count(0, extents.rank - 2);
  const Index out = extents.rank > 0 ? taps * extents.back() : 1;
  const Index in = extents.rank > 1 ? taps * extents[extents.rank - 2] : out;
  const Index twice_fan =
      (rule.fan == nn::Fan::out ? out : in) + (rule.fan == nn::Fan::in ? in : out);
  const double variance = 2 * rule.scale / static_cast<double>(std::max<Index>(twice_fan, 1));
  if (rule.uniform) {
    return initial<T>(nn::RandomUniform{-std::sqrt(3 * variance), std::sqrt(3 * variance)},
                      generator, extents);
  }
  return drawn_weights<T>(generator, extents, Distribution::truncated_normal, 0,
                          std::sqrt(variance) / truncated_deviation);
}

/// The Q of a random matrix, from the Cholesky factor of its Gram matrix; twice, for precision.
template <class T>
Value<T, Cpu> initial(const nn::Orthogonal& rule, Generator& generator, const Extents& extents) {
  const Index columns = extents.rank > 0 ? extents.back() : 1;
  const Index rows = extents.count(0, extents.rank - 1);
  const Extents wide = extents_of(std::min(rows, columns), std::max(rows, columns));
  auto q = Access::tensor<Shape<dynamic, dynamic>>(
      initial<Wide<T>>(nn::RandomNormal{0, 1}, generator, wide));
  for (int pass = 0; pass < 2; ++pass) {
    q = triangular_solve(cholesky(matmul(q, transpose(q))), q, Triangle::lower);
  }
  if (rows > columns) q = transpose(q);
  return converted<T>(reshaped(
      mapped<formula::Multiply>("initialize", Access::value(q), formula::Number<double>{rule.gain}),
      extents));
}

/// It is drawn on the host, so that a seed gives the same weights on every device.
template <class X, class Rule>
X initial_field(const Rule& rule, Generator& generator, const Extents& extents) {
  using V = Value<typename X::value_type, typename X::device_type>;
  constexpr auto draw_field = [](const Rule& own, Generator& from, const Extents& sizes) {
    return V::from(initial<typename V::Element>(own, from, sizes));
  };
  return Access::tensor<typename X::shape_type>(
      are_draws_postponed ? undrawn<V>(rule, generator, extents, +draw_field)
                          : draw_field(rule, generator, extents));
}

}  // namespace detail

namespace nn {

/// Draws `weight` again, at the sizes that it has: `nn::initialize(layer.weight, nn::he_normal)`.
template <MutableGenerator G, OneOf<FloatTypes> T, class S, class Device, Initializer Rule>
void initialize(G&& generator, Tensor<T, S, Device>& weight, const Rule& rule) {
  weight = detail::initial_field<Tensor<T, S, Device>>(rule, generator,
                                                       detail::Access::value(weight).extents);
}

template <OneOf<FloatTypes> T, class S, class Device, Initializer Rule>
void initialize(Tensor<T, S, Device>& weight, const Rule& rule) {
  initialize(detail::split_default_generator(), weight, rule);
}

}  // namespace nn
}  // namespace tfdsl
