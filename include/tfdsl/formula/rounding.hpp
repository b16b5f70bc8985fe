#pragma once

// Functions with steps. Between the steps their slope is 0, but for the remainder's.

#include <cmath>
#include <concepts>
#include <type_traits>

#include "tfdsl/formula/primitives.hpp"

namespace tfdsl::detail::formula {

struct Flat {
  static Zero tangent(auto... /*values*/) { return zero; }
};

struct Floor : Flat {
  static auto scalar(std::floating_point auto x) { return std::floor(x); }
  static auto scalar(std::integral auto x) { return x; }
};

struct Ceil : Flat {
  static auto define(auto x) { return -call<Floor>(-x); }
};

/// Half to even.
struct Round : Flat {
  static auto scalar(std::floating_point auto x) { return std::nearbyint(x); }
  static auto scalar(std::integral auto x) { return x; }
};

/// The nearest value of the dtype `Narrow`.
template <class Narrow>
struct RoundTo : Flat {
  static float scalar(float x) { return Narrow(x); }
};

/// NaN and zero are their own sign.
struct Sign : Flat {
  static auto define(auto x) { return select(zero < x, one, select(x < zero, -one, x)); }
};

/// The remainder, which has the divisor's sign.
struct FloorModulo {
  static const char* fault(auto /*a*/, std::integral auto b) {
    return b == 0 ? "floor_mod: integer division by zero" : nullptr;
  }
  template <class T>
  static T scalar(T a, T b) {
    T rest{};
    if constexpr (std::is_floating_point_v<T>) {
      rest = std::fmod(a, b);
    } else if (std::is_unsigned_v<T> || b != static_cast<T>(-1)) {
      rest = static_cast<T>(a % b);
    }
    return rest != 0 && (rest > 0) != (b > 0) ? static_cast<T>(rest + b) : rest;
  }
  static auto tangent(auto /*y*/, auto a, auto b, auto da, auto db) {
    return da - db * call<Floor>(a / b);
  }
};

/// The lowest integer over -1 wraps, as its negation does.
struct FloorDivide : Flat {
  static const char* fault(auto /*a*/, std::integral auto b) {
    return b == 0 ? "floor_div: integer division by zero" : nullptr;
  }
  template <class T>
  static T scalar(T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
      return std::floor(a / b);
    } else {
      if (std::is_signed_v<T> && b == static_cast<T>(-1)) return Negate::scalar(a);
      return static_cast<T>(a / b - T{a % b != 0 && (a > 0) != (b > 0)});
    }
  }
};

}  // namespace tfdsl::detail::formula
