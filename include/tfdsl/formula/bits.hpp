#pragma once

// Functions of the bits of integers.

#include <type_traits>

#include "tfdsl/formula/primitives.hpp"

namespace tfdsl::detail::formula {

struct BitAnd {
  template <class T>
  static T scalar(T a, T b) {
    return static_cast<T>(wrapping(a) & wrapping(b));
  }
};

struct BitOr {
  template <class T>
  static T scalar(T a, T b) {
    return static_cast<T>(wrapping(a) | wrapping(b));
  }
};

struct BitXor {
  template <class T>
  static T scalar(T a, T b) {
    return static_cast<T>(wrapping(a) ^ wrapping(b));
  }
};

struct BitNot {
  static auto define(auto x) { return -x - one; }
};

/// A count that is negative, or the width or more, shifts all bits out.
struct ShiftLeft {
  template <class T>
  static T scalar(T x, T count) {
    return wrapping(count) < 8 * sizeof(T) ? static_cast<T>(wrapping(x) << wrapping(count)) : T{};
  }
};

/// The same, and a signed number keeps its sign.
struct ShiftRight {
  template <class T>
  static T scalar(T x, T count) {
    if (wrapping(count) < 8 * sizeof(T)) return static_cast<T>(x >> count);
    return static_cast<T>(std::is_signed_v<T> && x < 1 && x != 0 ? -1 : 0);
  }
};

}  // namespace tfdsl::detail::formula
