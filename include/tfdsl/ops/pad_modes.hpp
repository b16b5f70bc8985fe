#pragma once

// Padding that is made of the tensor's own elements.

#include <algorithm>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/formula/rounding.hpp"
#include "tfdsl/ops/gather.hpp"
#include "tfdsl/ops/slice.hpp"

namespace tfdsl {

/// What comes before and after `a b c`.
enum class PadMode {
  reflect,    ///< `c b | a b c | b a`
  symmetric,  ///< `b a | a b c | c b`
  edge,       ///< `a a | a b c | c c`
  wrap,       ///< `b c | a b c | a b`
};

namespace detail {

/// The position in [0, size) whose element stands at `position`.
inline Index source_of_padding(Index position, Index size, PadMode mode) {
  using formula::FloorModulo;
  if (mode == PadMode::edge || size == 1) return std::clamp<Index>(position, 0, size - 1);
  if (mode == PadMode::wrap) return FloorModulo::scalar(position, size);
  const Index repeated = mode == PadMode::symmetric ? 1 : 0;
  const Index period = 2 * (size - 1 + repeated);
  const Index phase = FloorModulo::scalar(position, period);
  return phase < size ? phase : period - repeated - phase;
}

template <class T, class Device>
Value<T, Device> extended(const char* op, const Value<T, Device>& x, int axis, Index before,
                          Index after, PadMode mode) {
  check_padding(op, before, after);
  if (before + after == 0) return x;
  const Index size = x.extents[axis];
  if (size == 0) fail<ShapeError>("{}: axis {} of {} is empty", op, axis, Sizes{x.extents});
  const auto margin = [&](Index first, Index count) {
    const auto sources = Value<Index, Cpu>::make(op, extents_of(count));
    for (Index i = 0; i < count; ++i) {
      sources.writable()[i] = source_of_padding(first + i, size, mode);
    }
    return gathered(op, x, axis, Value<Index, Device>::from(sources));
  };
  return joined(axis, margin(-before, before), x, margin(size, after));
}

}  // namespace detail

/// As the `pad` with a value. Padding that is longer than the axis goes on by the same rule.
template <int Axis, TensorType T, class S, class Device>
  requires AxisInRange<S, Axis>
auto pad(const Tensor<T, S, Device>& x, IndexType auto before, IndexType auto after, PadMode mode) {
  using namespace detail;
  return Access::tensor<Resized<S, Axis, dynamic_code>>(extended(
      "pad", Access::value(x), wrap_axis(Axis, S::rank), to_index(before), to_index(after), mode));
}

template <int Axis, Index Before, Index After, TensorType T, class S, class Device>
  requires AxisInRange<S, Axis> && (Before >= 0 && After >= 0)
auto pad(const Tensor<T, S, Device>& x, PadMode mode) {
  using namespace detail;
  return Access::tensor<Resized<S, Axis, scaled_code(code_at<S, Axis>, 1, Before + After)>>(
      extended("pad", Access::value(x), wrap_axis(Axis, S::rank), Before, After, mode));
}

}  // namespace tfdsl
