#pragma once

// Functions that are formulas of the primitives.

#include "tfdsl/formula/algebra.hpp"
#include "tfdsl/formula/primitives.hpp"

namespace tfdsl::detail::formula {

struct Greater : Condition {
  static auto define(auto a, auto b) { return b < a; }
};

struct GreaterEqual : Condition {
  static auto define(auto a, auto b) { return b <= a; }
};

struct NotEqual : Condition {
  static auto define(auto a, auto b) { return !equal(a, b); }
};

/// NaN wins, and a tie gives the whole gradient to `a`.
struct Maximum {
  static auto define(auto a, auto b) { return select(a < b || !equal(b, b), b, a); }
};

struct Minimum {
  static auto define(auto a, auto b) { return select(b < a || !equal(b, b), b, a); }
};

struct Square {
  static auto define(auto x) { return x * x; }
  static auto tangent(auto /*y*/, auto x, auto dx) { return dx * (x + x); }
};

/// The slope is stated in the result, so that the tape need not keep the input.
struct Relu {
  static auto define(auto x) { return select(x <= zero, zero, x); }
  static auto tangent(auto y, auto /*x*/, auto dx) { return select(zero < y, dx, zero); }
};

/// The derived slope would be inf / inf far to the left.
struct Sigmoid {
  static auto define(auto x) { return one / (one + call<Exp>(-x)); }
  static auto tangent(auto y, auto /*x*/, auto dx) { return dx * (y * (one - y)); }
};

}  // namespace tfdsl::detail::formula
