#pragma once

// Arithmetic on the host, one element at a time.

#include <limits>
#include <type_traits>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/formula/evaluate.hpp"
#include "tfdsl/formula/primitives.hpp"
#include "tfdsl/platform/compiler.hpp"
#include "tfdsl/storage/half.hpp"
#include "tfdsl/types/extents.hpp"
#include "tfdsl/types/non_finite.hpp"

namespace tfdsl::detail::cpu {

/// As TensorFlow's Cast. A float outside an integer's range saturates, and NaN gives 0.
template <class To, class From>
To convert(const From& x) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else if constexpr (is_half<From>) {
    return convert<To>(static_cast<float>(x));
  } else if constexpr (std::is_same_v<To, bool>) {
    return !formula::Equal::scalar(x, From{});
  } else if constexpr (is_complex<From> && !is_complex<To>) {
    return convert<To>(x.real());
  } else if constexpr (is_complex<To> && !is_complex<From>) {
    return To(static_cast<Real<To>>(x));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    using Limits = std::numeric_limits<To>;
    if (holds_nan(x)) return To{};
    if (x >= static_cast<From>(Limits::max())) return Limits::max();
    if (x <= static_cast<From>(Limits::lowest())) return Limits::lowest();
    return static_cast<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

template <class Primitive, class... Scalars>
auto checked_scalar(const Scalars&... x) {
  if constexpr (requires { Primitive::fault(x...); }) {
    if (const char* fault = Primitive::fault(x...)) fail<ValueError>("{}", fault);
  }
  return Primitive::scalar(x...);
}

/// The machine whose values are single elements of the type `C`.
template <class C>
struct InElements {
  static C constant(const auto& number) { return convert<C>(number); }

  template <class Function, class... Values>
  static auto apply(const Values&... values) {
    if constexpr (formula::Defined<Function, Values...>) {
      return formula::expand<Function>(InElements{}, values...);
    } else {
      return checked_scalar<Function>(values...);
    }
  }
};

/// `f(i)` for each `i` below `count`, where no two calls depend on each other.
template <Index Group = 16, class F>
void for_each_index(Index count, const F& f) {
  Index i = 0;
  for (; i + Group <= count; i += Group) {
    TFDSL_INDEPENDENT_ITERATIONS
    for (Index k = 0; k < Group; ++k) f(i + k);
  }
  for (; i < count; ++i) f(i);
}

}  // namespace tfdsl::detail::cpu
