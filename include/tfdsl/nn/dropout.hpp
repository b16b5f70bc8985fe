#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/frozen.hpp"
#include "tfdsl/nn/layer.hpp"

namespace tfdsl {
namespace detail {

inline void check_dropout_rate(double rate) {
  if (!is_within(rate, 0, 1)) fail<ValueError>("dropout: the rate must be in [0, 1], not {}", rate);
}

template <class T, class Device>
Value<T, Device> dropped_out(Generator& generator, const Value<T, Device>& x, double rate) {
  check_dropout_rate(rate);
  if (rate == 0) return x;
  const auto bound = static_cast<std::uint64_t>(std::ldexp(rate, 32));
  const formula::Number<Compute<T>> gain{static_cast<Compute<T>>(rate < 1 ? 1 / (1 - rate) : 0)};
  const auto rule = [](auto is_kept, auto each, auto factor) {
    return select(is_kept, each * factor, formula::zero);
  };
  return map_values<T, Device>(
      "dropout", rule,
      draw<bool, Device>("dropout", generator, x.extents, Distribution::coins, bound), x, gain);
}

}  // namespace detail

/// Each element is 0 with the probability `rate`, and otherwise divided by `1 - rate`.
template <MutableGenerator G, OneOf<FloatTypes> T, class S, class Device>
auto dropout(G&& generator, const Tensor<T, S, Device>& x, double rate) {
  return detail::Access::tensor<detail::Normal<S>>(
      detail::dropped_out(generator, detail::Access::value(x), rate));
}

template <OneOf<FloatTypes> T, class S, class Device>
auto dropout(const Tensor<T, S, Device>& x, double rate) {
  return dropout(detail::split_default_generator(), x, rate);
}

namespace nn {

/// Applies `dropout` in training mode. It draws from the default generator, which a checkpoint
/// stores.
struct Dropout {
  /// The probability that an element is set to zero, in [0, 1].
  double rate = 0.5;
  TFDSL_FIELDS(Dropout);
  TFDSL_SKIP(Dropout, rate);

  /// In training, zeroes each element with probability `rate` and divides the others by `1 - rate`.
  /// In evaluation, returns `x`. A rate outside [0, 1] is a `ValueError` in both.
  template <OneOf<FloatTypes> T, class S, class Device>
  Tensor<T, detail::Normal<S>, Device> operator()(Tensor<T, S, Device> x, Mode mode) const {
    detail::check_dropout_rate(rate);
    if (mode == Mode::training && rate > 0) return dropout(x, rate);
    return x;
  }
};

}  // namespace nn
}  // namespace tfdsl
