#pragma once

// The primitives of arithmetic and logic. With those of the headers beside this one, they are the
// closed set of functions that a back end evaluates, and in which each derivative is written.

#include <algorithm>
#include <cmath>
#include <complex>
#include <concepts>
#include <type_traits>

#include "tfdsl/formula/algebra.hpp"
#include "tfdsl/formula/nodes.hpp"
#include "tfdsl/types/dtypes.hpp"
#include "tfdsl/types/fast_math.hpp"
#include "tfdsl/types/non_finite.hpp"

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

/// `product`, which has `factor` as a factor, or 0 where that is 0, even if the rest is NaN or
/// infinite. It has the product's derivatives, but where it cancelled such a value.
struct UnlessZero {
  static auto define(auto factor, auto product) {
    return select(equal(factor, zero), zero, product);
  }
  static auto tangent(auto /*y*/, auto factor, auto product, auto /*dfactor*/, auto dproduct) {
    return select(equal(product, product) || !equal(factor, zero), dproduct, zero);
  }
};

template <Node Factor, Node Product>
constexpr auto unless_zero(const Factor& factor, const Product& product) {
  if constexpr (Factor::uses == 0 || is_zero<Product>) {
    return product;
  } else {
    return call<UnlessZero>(factor, product);
  }
}

/// `x * gate`, which is 0 where the gate is, even at infinity. It computes the gate once.
struct Gated {
  static auto define(auto x, auto gate) { return unless_zero(gate, x * gate); }
};

/// `a * b`, which is 0 where either is: the gradient of a product.
struct GatedByBoth {
  static auto define(auto a, auto b) { return unless_zero(a, unless_zero(b, a * b)); }
};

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
  static auto tangent(auto /*y*/, auto a, auto b, auto da, auto db) {
    return unless_zero(b, da * b) + unless_zero(a, a * db);
  }
};

/// Only `mean` divides integers, and by a positive count.
struct Divide {
  template <class T>
  static T scalar(T a, T b) {
    return static_cast<T>(a / b);
  }
#if TFDSL_FAST_MATH
  /// The compiler's own quotient would square the divisor, which may overflow.
  template <class T>
  static std::complex<T> scalar(std::complex<T> a, std::complex<T> b) {
    int exponent = 0;
    std::frexp(std::max(std::abs(b.real()), std::abs(b.imag())), &exponent);
    const auto scaled = [exponent](std::complex<T> z) {
      return std::complex(std::ldexp(z.real(), -exponent), std::ldexp(z.imag(), -exponent));
    };
    return scaled(a) / scaled(b);
  }
#endif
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
  static bool scalar(auto a, auto b) { return !hides_nan(a, b) && a < b; }
};

struct LessEqual : Condition {
  static bool scalar(auto a, auto b) { return !hides_nan(a, b) && a <= b; }
};

struct Equal : Condition {
  static bool scalar(const auto& a, const auto& b) { return !hides_nan(a, b) && a == b; }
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
