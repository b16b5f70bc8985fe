#pragma once

// Functions of complex numbers that are not analytic. A real value is held as a complex one, and a
// `tangent` is the pull-back of the conjugate gradient, which is all that `gradient` asks of it.

#include <cmath>
#include <complex>
#include <type_traits>

#include "tfdsl/formula/primitives.hpp"

namespace tfdsl::detail::formula {

struct FromParts;

struct RealOf {
  template <class T>
  static T scalar(T z) {
    return z.real();
  }
  static auto tangent(auto /*y*/, auto /*z*/, auto dz) { return call<RealOf>(dz); }
};

struct ImaginaryOf {
  template <class T>
  static T scalar(T z) {
    return z.imag();
  }
  static auto tangent(auto /*y*/, auto /*z*/, auto dz) { return call<FromParts>(zero, -dz); }
};

/// Reads only the real parts of its operands.
struct FromParts {
  template <class T>
  static T scalar(T a, T b) {
    return {a.real(), b.real()};
  }
  static auto tangent(auto /*y*/, auto /*a*/, auto /*b*/, auto da, auto db) {
    if constexpr (is_zero<decltype(db)>) {
      return call<RealOf>(da);
    } else {
      return -call<ImaginaryOf>(db);
    }
  }
};

/// The slope at 0 is 0.
struct Modulus {
  template <class T>
  static T scalar(T z) {
    if constexpr (std::is_same_v<T, std::complex<float>>) {
      // Several times faster than `hypot`, where the squares are within range.
      const float squares = z.real() * z.real() + z.imag() * z.imag();
      if (squares > 1e-30F && holds_finite(squares)) return std::sqrt(squares);
    }
    return std::hypot(z.real(), z.imag());
  }
  static auto tangent(auto y, auto z, auto dz) {
    return select(equal(z, zero), zero, call<RealOf>(dz) * (call<Conjugate>(z) / y));
  }
};

struct Direction {
  static auto define(auto z) { return select(equal(z, zero), zero, z / call<Modulus>(z)); }
};

struct SquaredDistance {
  static auto define(auto a, auto b) { return call<RealOf>((a - b) * call<Conjugate>(a - b)); }
};

struct RealLess : Condition {
  static bool scalar(auto a, auto b) { return a.real() < b.real(); }
};

struct ClipParts {
  static auto define(auto z, auto low, auto high) {
    const auto clip = [](auto x, auto from, auto to) {
      return select(call<RealLess>(x, from), from, select(call<RealLess>(to, x), to, x));
    };
    return call<FromParts>(clip(z, low, high), clip(call<ImaginaryOf>(z), call<ImaginaryOf>(low),
                                                    call<ImaginaryOf>(high)));
  }
};

}  // namespace tfdsl::detail::formula
