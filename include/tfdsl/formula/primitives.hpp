#pragma once

// The primitives of arithmetic and logic. With those of the headers beside this one, they are the
// closed set of functions that a back end evaluates, and in which each derivative is written.

#include <cmath>
#include <complex>
#include <concepts>
#include <type_traits>

#include "tfdsl/formula/algebra.hpp"
#include "tfdsl/formula/nodes.hpp"
#include "tfdsl/types/dtypes.hpp"

namespace tfdsl::detail::formula {

/// Integers do their arithmetic unsigned, where overflow wraps and is not undefined.
template <class T>
constexpr auto wrapping(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<decltype(+x)>>(x);
  } else {
    return x;
  }
}

struct Add {
  template <class T>
  static T scalar(T a, T b) {
    return static_cast<T>(wrapping(a) + wrapping(b));
  }
  static auto tangent(auto /*y*/, auto /*a*/, auto /*b*/, auto da, auto db) { return da + db; }
};

struct Subtract {
  template <class T>
  static T scalar(T a, T b) {
    return static_cast<T>(wrapping(a) - wrapping(b));
  }
  static auto tangent(auto /*y*/, auto /*a*/, auto /*b*/, auto da, auto db) { return da - db; }
};

struct Multiply {
  template <class T>
  static T scalar(T a, T b) {
    return static_cast<T>(wrapping(a) * wrapping(b));
  }
  static auto tangent(auto /*y*/, auto a, auto b, auto da, auto db) { return da * b + a * db; }
};

/// Only `mean` divides integers, and by a positive count.
struct Divide {
  template <class T>
  static T scalar(T a, T b) {
    return static_cast<T>(a / b);
  }
  static auto tangent(auto y, auto /*a*/, auto b, auto da, auto db) { return (da - y * db) / b; }
};

struct Negate {
  template <class T>
  static T scalar(T x) {
    return static_cast<T>(-wrapping(x));
  }
  static auto tangent(auto /*y*/, auto /*x*/, auto dx) { return -dx; }
};

struct Conjugate {
  static auto scalar(auto x) { return std::conj(x); }
  static auto tangent(auto /*y*/, auto /*x*/, auto dx) { return call<Conjugate>(dx); }
};

struct Less : Condition {
  static bool scalar(auto a, auto b) { return a < b; }
};

struct LessEqual : Condition {
  static bool scalar(auto a, auto b) { return a <= b; }
};

struct Equal : Condition {
  static bool scalar(const auto& a, const auto& b) { return a == b; }
};

struct And : Condition {
  static bool scalar(bool a, bool b) { return a && b; }
};

struct Or : Condition {
  static bool scalar(bool a, bool b) { return a || b; }
};

struct Not : Condition {
  static bool scalar(bool x) { return !x; }
};

/// An element of a `bool` tensor, which a kernel reads as the number 0 or 1.
struct Truth : Condition {
  template <class T>
  static bool scalar(T x) {
    return x != T{};
  }
};

/// Its derivative is a case of its own in `pull_back`.
struct Where {
  template <class T>
  static T scalar(bool test, const T& a, const T& b) {
    return test ? a : b;
  }
};

struct Abs {
  template <class T>
  static T scalar(T x) {
    if constexpr (std::is_integral_v<T>) {
      return x < 0 ? Negate::scalar(x) : x;
    } else {
      return std::abs(x);
    }
  }
  static auto tangent(auto /*y*/, auto x, auto dx) {
    return select(zero < x, dx, select(x < zero, -dx, zero));
  }
};

}  // namespace tfdsl::detail::formula
