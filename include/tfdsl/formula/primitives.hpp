#pragma once

// The closed set of functions that a back end evaluates. Each derivative is written in this set.

#include <cmath>
#include <complex>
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

/// Appears only in the gradients of complex formulas.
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

struct Sqrt {
  static auto scalar(auto x) { return std::sqrt(x); }
  static auto tangent(auto y, auto /*x*/, auto dx) { return dx / (y + y); }
};

struct Exp {
  static auto scalar(auto x) { return std::exp(x); }
  static auto tangent(auto y, auto /*x*/, auto dx) { return dx * y; }
};

struct Log {
  static auto scalar(auto x) { return std::log(x); }
  static auto tangent(auto /*y*/, auto x, auto dx) { return dx / x; }
};

struct Tanh {
  static auto scalar(auto x) { return std::tanh(x); }
  static auto tangent(auto y, auto /*x*/, auto dx) { return dx * (one - y * y); }
};

struct Cos;

struct Sin {
  static auto scalar(auto x) { return std::sin(x); }
  static auto tangent(auto /*y*/, auto x, auto dx) { return dx * call<Cos>(x); }
};

struct Cos {
  static auto scalar(auto x) { return std::cos(x); }
  static auto tangent(auto /*y*/, auto x, auto dx) { return -(dx * call<Sin>(x)); }
};

/// Whether a base has a logarithm: a positive real number, or any complex number but 0.
struct HasLogarithm : Condition {
  template <class T>
  static bool scalar(T x) {
    if constexpr (is_complex<T>) {
      return x != T{};
    } else {
      return x > 0;
    }
  }
};

/// A base without a logarithm gives the exponent no gradient, as in TensorFlow. The slope of
/// `pow(x, 0)` is 0 at 0 too.
struct Pow {
  template <class T>
  static T scalar(T base, T exponent) {
    return exponent == T{} ? T{1} : std::pow(base, exponent);
  }
  static auto tangent(auto y, auto base, auto exponent, auto dbase, auto dexponent) {
    const auto safe_base = select(equal(base, zero) && equal(exponent, zero), one, base);
    const auto has_logarithm = call<HasLogarithm>(base);
    const auto logarithm = call<Log>(select(has_logarithm, base, one));
    return dbase * (exponent * call<Pow>(safe_base, exponent - one)) +
           select(has_logarithm, dexponent * (y * logarithm), zero);
  }
};

}  // namespace tfdsl::detail::formula
