#pragma once

#include <type_traits>

#include "tfdsl/core/tape/operation.hpp"
#include "tfdsl/core/tensor.hpp"

namespace tfdsl {
namespace detail {

template <class To, class From, class Device>
struct Cast {
  static constexpr const char* name = "cast";
  static constexpr Keeps keeps{};
  static constexpr Slope slope = Slope::linear;

  static void explain(const Listener& tell) { tell(op::Cast{}); }

  static Value<To, Device> forward(const Value<From, Device>& x) { return converted<To>(x); }

  static bool to_batch(Batch& batch) { return batch.stretch(); }

  static void backward(Backward& pass) {
    if constexpr (GradientCompatible<From>) {
      pass.give(0, run(Cast<From, To, Device>{}, Value<To, Device>{pass.gradient()}));
    }
  }
};

template <class To, class From, class Device>
// NOLINTNEXTLINE(performance-unnecessary-value-param): passed on as it is if the dtype stays
Value<To, Device> cast_value(Value<From, Device> x) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else {
    return run(Cast<To, From, Device>{}, x);
  }
}

template <class From, class To>
inline constexpr bool can_cast =
    is_same_dtype<From, To> || are_each_one_of<TypeList<From, To>, PlainTypes>;

}  // namespace detail

/// Both dtypes are `PlainTypes`, or they are the same.
template <class From, class To>
concept Castable = detail::can_cast<From, To>;

/// To an integer, a float is truncated toward zero and saturates, and NaN gives 0; integers wrap.
/// To `bool`, all but 0 is true. To a real number, a complex one gives its real part.
template <TensorType To, TensorType From, class S, class Device>
  requires Castable<From, To>
auto cast(Tensor<From, S, Device> x) {
  return detail::Access::tensor<detail::Normal<S>>(
      detail::cast_value<detail::Canonical<To>>(detail::Access::take(x)));
}

}  // namespace tfdsl
