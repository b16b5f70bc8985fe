#pragma once

// The operators in which functions and their derivatives are written. They drop the zeros and ones
// that differentiation makes.

#include "tfdsl/formula/nodes.hpp"

namespace tfdsl::detail::formula {

struct Add;
struct Subtract;
struct Multiply;
struct Divide;
struct Negate;
struct Less;
struct LessEqual;
struct Equal;
struct And;
struct Or;
struct Not;
struct Where;

// In a namespace of their own, which argument-dependent lookup does not reach: a compiler would
// list them among the candidates for a mistake inside `fuse`.
namespace algebra {

template <Node X>
constexpr auto operator-(const X& x) {
  if constexpr (is_zero<X>) {
    return zero;
  } else {
    return call<Negate>(x);
  }
}

template <Node X, Node Y>
constexpr auto operator+(const X& x, const Y& y) {
  if constexpr (is_zero<X>) {
    return y;
  } else if constexpr (is_zero<Y>) {
    return x;
  } else {
    return call<Add>(x, y);
  }
}

template <Node X, Node Y>
constexpr auto operator-(const X& x, const Y& y) {
  if constexpr (is_zero<Y>) {
    return x;
  } else if constexpr (is_zero<X>) {
    return -y;
  } else {
    return call<Subtract>(x, y);
  }
}

template <Node X, Node Y>
constexpr auto operator*(const X& x, const Y& y) {
  if constexpr (is_zero<X> || is_one<Y>) {
    return x;
  } else if constexpr (is_zero<Y> || is_one<X>) {
    return y;
  } else {
    return call<Multiply>(x, y);
  }
}

template <Node X, Node Y>
constexpr auto operator/(const X& x, const Y& y) {
  if constexpr (is_zero<X> || is_one<Y>) {
    return x;
  } else {
    return call<Divide>(x, y);
  }
}

constexpr auto operator<(const Node auto& x, const Node auto& y) { return call<Less>(x, y); }
constexpr auto operator<=(const Node auto& x, const Node auto& y) { return call<LessEqual>(x, y); }
constexpr auto operator&&(const Node auto& x, const Node auto& y) { return call<And>(x, y); }
constexpr auto operator||(const Node auto& x, const Node auto& y) { return call<Or>(x, y); }
constexpr auto operator!(const Node auto& x) { return call<Not>(x); }
constexpr auto equal(const Node auto& x, const Node auto& y) { return call<Equal>(x, y); }

template <Node Test, Node X, Node Y>
constexpr auto select(const Test& test, const X& x, const Y& y) {
  if constexpr (is_zero<X> && is_zero<Y>) {
    return zero;
  } else {
    return call<Where>(test, x, y);
  }
}

}  // namespace algebra

using namespace algebra;

}  // namespace tfdsl::detail::formula

namespace tfdsl::detail {
using namespace formula::algebra;
}  // namespace tfdsl::detail
