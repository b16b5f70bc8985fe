#pragma once

// Functions that are formulas of the primitives.

#include "tfdsl/formula/algebra.hpp"
#include "tfdsl/formula/powers.hpp"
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

struct IsNan : Condition {
  static auto define(auto x) { return !equal(x, x); }
};

struct IsFinite : Condition {
  static auto define(auto x) { return equal(x - x, zero); }
};

struct IsInfinite : Condition {
  static auto define(auto x) { return equal(x, x) && !call<IsFinite>(x); }
};

/// NaN wins, and a tie gives the whole gradient to `a`.
struct Maximum {
  static auto define(auto a, auto b) { return select(a < b || !equal(b, b), b, a); }
};

struct Minimum {
  static auto define(auto a, auto b) { return select(b < a || !equal(b, b), b, a); }
};

struct Clip {
  static auto define(auto x, auto low, auto high) {
    return call<Maximum>(call<Minimum>(x, high), low);
  }
};

struct SquaredDifference {
  static auto define(auto a, auto b) { return call<Square>(a - b); }
};

/// `x - top` for a constant `top`, which is 0 at the top even if that is infinite.
struct Gap {
  static auto define(auto x, auto top) { return select(equal(x, top), zero, x - top); }
  static auto tangent(auto /*y*/, auto /*x*/, auto /*top*/, auto dx, auto /*dtop*/) { return dx; }
};

struct Itself {
  static auto define(auto x) { return x; }
};

}  // namespace tfdsl::detail::formula
