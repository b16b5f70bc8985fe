#pragma once

#include <type_traits>

#include "tfdsl/core/tape/operation.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/formula/functions.hpp"

namespace tfdsl {
namespace detail {

/// The lines of `x` along `axis`, of which positions go to `result`.
template <class T, class Device>
Fold<T, Index> lines_of(const Value<T, Device>& x, int axis, const Value<Index, Device>& result) {
  const Extents& sizes = x.extents;
  return {x.data(), result.writable(), sizes.count(0, axis), sizes[axis],
          sizes.count(axis + 1, sizes.rank)};
}

template <class Beats, class T, class Device>
struct ArgBest {
  using Gradient = None;
  const char* name;
  int axis;

  void explain(const Listener& tell) const {
    tell(op::ArgBest{std::is_same_v<Beats, formula::Greater>, axis});
  }

  [[nodiscard]] Value<Index, Device> forward(const Value<T, Device>& x) const {
    const Extents& sizes = x.extents;
    if (sizes[axis] == 0) fail<ShapeError>("{}: axis {} of {} is empty", name, axis, Sizes{sizes});
    auto result = Value<Index, Device>::make(name, sizes.splice(axis, axis + 1, {}));
    arg_reduce<Beats>(x.on, lines_of(x, axis, result));
    return result;
  }

  bool to_batch(Batch& batch) {
    ++axis;
    return batch.stretch();
  }
};

template <class Beats, int Axis, class T, class S, class Device>
auto arg_best(const char* name, const Tensor<T, S, Device>& x) {
  constexpr int axis = wrap_axis(Axis, S::rank);
  return Access::tensor<Without<S, Axis>>(
      run(ArgBest<Beats, Canonical<T>, Device>{name, axis}, Access::value(x)));
}

}  // namespace detail

/// The `std::int64_t` position of the largest element along `Axis`: the first of a tie, or of NaNs.
template <int Axis = -1, OneOf<RealTypes, bool> T, class S, class Device>
  requires AxisInRange<S, Axis>
auto argmax(const Tensor<T, S, Device>& x) {
  return detail::arg_best<detail::formula::Greater, Axis>("argmax", x);
}

/// The `std::int64_t` position of the smallest element along `Axis`: the first of a tie, or the
/// first NaN.
template <int Axis = -1, OneOf<RealTypes, bool> T, class S, class Device>
  requires AxisInRange<S, Axis>
auto argmin(const Tensor<T, S, Device>& x) {
  return detail::arg_best<detail::formula::Less, Axis>("argmin", x);
}

}  // namespace tfdsl
