#pragma once

// The rules by which shapes combine. What the types cannot decide, the op checks at run time.

#include <cstddef>

#include "tfdsl/types/extents.hpp"
#include "tfdsl/types/shape.hpp"

namespace tfdsl {
namespace detail {

/// Whether two dimensions can have the same size.
constexpr bool can_match(Index a, Index b) {
  return a == b || a == dynamic_code || b == dynamic_code || is_static_code(a) != is_static_code(b);
}

/// The one of two matching dimensions that says more: a size, then a name, then `dynamic`.
constexpr Index best_known(Index a, Index b) {
  return is_static_code(b) || a == dynamic_code ? b : a;
}

constexpr bool can_match(const Extents& a, const Extents& b) {
  if (a.rank != b.rank) return false;
  for (int axis = 0; axis < a.rank; ++axis) {
    if (!can_match(a[axis], b[axis])) return false;
  }
  return true;
}

constexpr Extents best_known(Extents a, const Extents& b) {
  for (int axis = 0; axis < a.rank; ++axis) a[axis] = best_known(a[axis], b[axis]);
  return a;
}

constexpr int wider_rank(const Extents& a, const Extents& b) {
  return a.rank > b.rank ? a.rank : b.rank;
}

constexpr bool can_broadcast(const Extents& a, const Extents& b) {
  const int rank = wider_rank(a, b);
  for (int axis = 0; axis < rank; ++axis) {
    const Index left = a.aligned(axis, rank);
    const Index right = b.aligned(axis, rank);
    if (left != 1 && right != 1 && !can_match(left, right)) return false;
  }
  return true;
}

constexpr Extents broadcast_codes(const Extents& a, const Extents& b) {
  Extents result;
  const int rank = wider_rank(a, b);
  for (int axis = 0; axis < rank; ++axis) {
    const Index left = a.aligned(axis, rank);
    const Index right = b.aligned(axis, rank);
    result.push_back(left == 1 || right == 1 ? left * right : best_known(left, right));
  }
  return result;
}

/// Whether the types show that `a` is stretched along some axis when it meets `b`.
constexpr bool must_grow(const Extents& a, const Extents& b) {
  const int rank = wider_rank(a, b);
  for (int axis = 0; axis < rank; ++axis) {
    const Index other = b.aligned(axis, rank);
    if (a.aligned(axis, rank) == 1 && (other > 1 || is_name_code(other))) return true;
  }
  return false;
}

/// As in `(n, 1) - (n)`, which NumPy silently makes an `(n, n)`.
constexpr bool is_column_against_vector(const Extents& a, const Extents& b) {
  return a.rank != b.rank && must_grow(a, b) && must_grow(b, a);
}

/// The axes whose size may be stretched from 1. A named size never is.
constexpr Axes stretchable_axes(const Extents& dims) {
  Axes axes = 0;
  for (int axis = 0; axis < dims.rank; ++axis) {
    if (dims[axis] == 1 || dims[axis] == dynamic_code) axes |= axis_bit(axis);
  }
  return axes;
}

constexpr bool can_stretch_to(const Extents& from, const Extents& to) {
  for (int axis = 0; axis < to.rank; ++axis) {
    const Index size = from.aligned(axis, to.rank);
    if (size != 1 && !can_match(size, to[axis])) return false;
  }
  return from.rank <= to.rank;
}

template <class A, class B>
inline constexpr bool shapes_match = can_match(codes<A>, codes<B, A>);

/// What is known of shapes that must be equal, and whether they can be.
template <class S, class... Rest>
struct Common {
  static constexpr bool agree = true;
  using type = Normal<S>;
};
template <class A, class B, class... Rest>
struct Common<A, B, Rest...> {
  using Next = Common<Decode<best_known(codes<A>, codes<B, A>), A, B>, Rest...>;
  static constexpr bool agree = shapes_match<A, B> && Next::agree;
  using type = typename Next::type;
};

template <class... Shapes>
inline constexpr bool all_shapes_match = Common<Shapes...>::agree;

template <class S, class Head>
inline constexpr bool begins_with =
    Head::rank <= S::rank && can_match(codes<S>.part(0, Head::rank), codes<Head, S>);

template <class S, class Last>
inline constexpr bool is_last_dimension =
    S::rank >= 1 && can_match(codes<S>.part(S::rank - 1, S::rank), codes<Last, S>);

template <class S, int Axis>
inline constexpr bool is_new_axis_of = (-S::rank - 1 <= Axis && Axis <= S::rank);

template <class A, class B>
inline constexpr bool shapes_broadcast = can_broadcast(codes<A>, codes<B, A>);

template <class A, class B>
inline constexpr bool column_against_vector = is_column_against_vector(codes<A>, codes<B, A>);

template <class From, class To>
inline constexpr bool stretches_to = can_stretch_to(codes<From>, codes<To, From>);

/// The set of the axes `Axis...` of `S`; all of them if none is named.
template <class S, int... Axis>
inline constexpr Axes axes_of =
    sizeof...(Axis) == 0 ? all_axes(S::rank) : (0U | ... | axis_bit(wrap_axis(Axis, S::rank)));

template <class S, int... Axis>
inline constexpr bool are_axes_of = (is_axis_of<S, Axis> && ...);

template <class S, int... Axis>
inline constexpr bool are_distinct_axes =
    sizeof...(Axis) == 0 || (0U + ... + axis_bit(wrap_axis(Axis, S::rank))) == axes_of<S, Axis...>;

template <class S, int Rank>
inline constexpr bool has_rank_at_least = S::rank >= Rank;

template <class S, std::size_t Count>
inline constexpr bool can_hold = count_run_time(codes<S>) > 0 ||
                                 codes<S>.count() == static_cast<Index>(Count);

template <class S>
inline constexpr bool can_be_one_element = [] {
  bool can = true;
  for (const Index code : codes<S>) can = can && can_match(code, 1);
  return can;
}();

}  // namespace detail

/// The same rank, and along each axis the same size if the run-time sizes turn out so.
template <class A, class B>
concept ShapesAgree = detail::shapes_match<A, B>;

/// All the shapes have one rank, and along each axis their dimensions can be equal.
template <class... Shapes>
concept AllShapesAgree = detail::all_shapes_match<Shapes...>;

/// The first dimensions of `S` agree with all those of `Head`.
template <class S, class Head>
concept LeadingDimensionsAgree = detail::begins_with<S, Head>;

/// `Vector` has one dimension, which agrees with the last of `S`.
template <class S, class Vector>
concept OneValuePerChannel = detail::is_last_dimension<S, Vector>;

/// NumPy's broadcasting, less two different names on one axis and a column against a vector.
template <class A, class B>
concept Broadcastable = detail::shapes_broadcast<A, B> && !detail::column_against_vector<A, B>;

/// Matched from the last, each dimension of `From` is 1 or agrees with that of `To`.
template <class From, class To>
concept BroadcastableTo = detail::stretches_to<From, To>;

/// The shape of the result of an elementwise op on operands of the shapes `A` and `B`.
template <ShapeType A, ShapeType B>
  requires Broadcastable<A, B>
using BroadcastShape =
    detail::Decode<detail::broadcast_codes(detail::codes<A>, detail::codes<B, A>), A, B>;

/// Each `Axis` is in [-rank, rank) for the shape `S`.
template <class S, int... Axis>
concept AxesInRange = detail::are_axes_of<S, Axis...>;

/// `Axis` is an axis of `S` once one more has been inserted, so it is in [-rank - 1, rank].
template <class S, int Axis>
concept NewAxisInRange = detail::is_new_axis_of<S, Axis>;

/// No axis of `S` is listed twice, even once from the start and once from the end.
template <class S, int... Axis>
concept NoAxisRepeated = detail::are_distinct_axes<S, Axis...>;

/// The shape `S` has `Rank` axes or more.
template <class S, int Rank>
concept RankAtLeast = detail::has_rank_at_least<S, Rank>;

/// The number of indices, `Given`, equals the rank of `S`.
template <class S, std::size_t Given>
concept OneIndexPerAxis = static_cast<int>(Given) == S::rank;

/// `S` has exactly `Count` elements, or has a run-time dimension and so is checked at run time.
template <class S, std::size_t Count>
concept HoldsThatManyValues = detail::can_hold<S, Count>;

/// Every static dimension of `S` is 1. Named and dynamic ones are checked at run time.
template <class S>
concept HasOneElement = detail::can_be_one_element<S>;

}  // namespace tfdsl
