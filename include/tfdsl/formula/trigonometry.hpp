#pragma once

#include <cmath>
#include <complex>

#include "tfdsl/formula/functions.hpp"
#include "tfdsl/formula/powers.hpp"
#include "tfdsl/formula/primitives.hpp"

namespace tfdsl::detail::formula {

struct Cos;
struct Cosh;

struct Sin {
  static auto scalar(auto x) { return std::sin(x); }
  static auto tangent(auto /*y*/, auto x, auto dx) { return dx * call<Cos>(x); }
};

struct Cos {
  static auto scalar(auto x) { return std::cos(x); }
  static auto tangent(auto /*y*/, auto x, auto dx) { return -(dx * call<Sin>(x)); }
};

struct Tan {
  static auto scalar(auto x) { return std::tan(x); }
  static auto tangent(auto y, auto /*x*/, auto dx) { return dx * (one + y * y); }
};

struct Asin {
  static auto scalar(auto x) { return std::asin(x); }
  static auto tangent(auto /*y*/, auto x, auto dx) {
    return dx / call<Sqrt>((one - x) * (one + x));
  }
};

struct Acos {
  static auto scalar(auto x) { return std::acos(x); }
  static auto tangent(auto y, auto x, auto dx) { return -Asin::tangent(y, x, dx); }
};

struct Atan {
  static auto scalar(auto x) { return std::atan(x); }
  static auto tangent(auto /*y*/, auto x, auto dx) { return dx / (one + x * x); }
};

/// `a / (a^2 + b^2)`, with no square that overflows. It is 0 at the origin and at infinity.
struct OverSquaredRadius {
  static auto define(auto a, auto b) {
    const auto size = call<Maximum>(call<Abs>(a), call<Abs>(b));
    const auto quotient = a / size / (call<Square>(a / size) + call<Square>(b / size)) / size;
    return select(equal(size, zero) || call<IsInfinite>(size), zero, quotient);
  }
  static auto tangent(auto y, auto a, auto b, auto da, auto db) {
    const auto other = call<OverSquaredRadius>(b, a);
    return da * (other * other - y * y) - db * ((y + y) * other);
  }
};

/// Both slopes are 0 at the origin, as in PyTorch.
struct Atan2 {
  static auto scalar(auto y, auto x) { return std::atan2(y, x); }
  static auto tangent(auto /*angle*/, auto y, auto x, auto dy, auto dx) {
    return dy * call<OverSquaredRadius>(x, y) - dx * call<OverSquaredRadius>(y, x);
  }
};

struct Sinh {
  static auto scalar(auto x) { return std::sinh(x); }
  static auto tangent(auto /*y*/, auto x, auto dx) { return dx * call<Cosh>(x); }
};

struct Cosh {
  static auto scalar(auto x) { return std::cosh(x); }
  static auto tangent(auto /*y*/, auto x, auto dx) { return dx * call<Sinh>(x); }
};

struct Tanh {
  static auto scalar(auto x) { return std::tanh(x); }
  static auto tangent(auto y, auto /*x*/, auto dx) { return dx * (one - y * y); }
};

struct Asinh {
  static auto scalar(auto x) { return std::asinh(x); }
  static auto tangent(auto y, auto /*x*/, auto dx) { return dx / call<Cosh>(y); }
};

struct Acosh {
  static auto scalar(auto x) { return std::acosh(x); }
  static auto tangent(auto y, auto /*x*/, auto dx) { return dx / call<Sinh>(y); }
};

struct Atanh {
  static auto scalar(auto x) { return std::atanh(x); }
  static auto tangent(auto /*y*/, auto x, auto dx) { return dx / ((one - x) * (one + x)); }
};

}  // namespace tfdsl::detail::formula
