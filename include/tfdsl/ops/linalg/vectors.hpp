#pragma once

// Products of the vectors in the last axis, whose leading dimensions broadcast, and diagonals.

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/linalg/matrices.hpp"
#include "tfdsl/ops/rearrange.hpp"

namespace tfdsl {
namespace detail {

template <class A, class B>
inline constexpr bool vectors_broadcast =
    can_broadcast(codes<A>.part(0, A::rank - 1), codes<B, A>.part(0, B::rank - 1));

template <class A, class B>
inline constexpr bool lengths_match =
    A::rank >= 1 && B::rank >= 1 && can_match(codes<A>.back(), codes<B, A>.back());

/// What the leading dimensions broadcast to, and then dimensions of these codes.
template <class A, class B, Index... Codes>
using AfterVectors =
    Decode<extents_of(Codes...).splice(
               0, 0,
               broadcast_codes(codes<A>.part(0, A::rank - 1), codes<B, A>.part(0, B::rank - 1))),
           A, B>;

/// Two batches of vectors in the compute type, stretched to the same leading sizes.
template <class T, class A, class B, class Device>
auto paired_vectors(const char* op, const Tensor<T, A, Device>& a, const Tensor<T, B, Device>& b) {
  const auto as_rows = [](const auto& x) {
    const int last = x.extents.rank - 1;
    return reshaped(cast_value<Compute<T>>(x), x.extents.splice(last, last, extents_of(1)));
  };
  return paired_batches(op, as_rows(Access::value(a)), stretchable_axes(codes<A>),
                        as_rows(Access::value(b)), stretchable_axes(codes<B>));
}

template <class S, Index Diagonal>
inline constexpr Index diagonal_code = [] {
  const Index rows = code_at<S, -2>;
  const Index columns = code_at<S, -1>;
  if (is_static_code(rows) && is_static_code(columns))
    return diagonal_length(rows, columns, Diagonal);
  return Diagonal == 0 ? lesser_code(codes<S>) : dynamic_code;
}();

template <int Count, class A, class B>
inline constexpr bool contracted_axes_match =
    Count >= 0 && Count <= A::rank && Count <= B::rank &&
    can_match(codes<A>.part(A::rank - Count, A::rank), codes<B, A>.part(0, Count));

}  // namespace detail

/// Both shapes have at least one axis, and their last dimensions can be equal.
template <class A, class B>
concept LastDimensionsAgree = detail::lengths_match<A, B>;

/// The dimensions before the last.
template <class A, class B>
concept BatchesOfVectorsBroadcast = detail::vectors_broadcast<A, B>;

/// The last `Count` dimensions of `A` agree with the first of `B`.
template <int Count, class A, class B>
concept ContractedDimensionsAgree = detail::contracted_axes_match<Count, A, B>;

/// `sum<-1>(a * b)`: [..., N] twice gives [...]. It conjugates neither, and of two matrices it is
/// not their product.
template <OneOf<NumberTypes> T, class A, class Device, class U, class B, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && LastDimensionsAgree<A, B> &&
           BatchesOfVectorsBroadcast<A, B> && RankWithinLimit<std::max(A::rank, B::rank) + 1>
auto dot(const Tensor<T, A, Device>& a, const Tensor<U, B, Other>& b) {
  using namespace detail;
  if (a.dim(-1) != b.dim(-1)) {
    fail<ShapeError>("dot: the lengths differ: {} and {}", Sizes{Access::value(a).extents},
                     Sizes{Access::value(b).extents});
  }
  const auto [left, right] = paired_vectors<T, A, B, Device>("dot", a, b);
  return Access::tensor<AfterVectors<A, B>>(
      cast_value<Canonical<T>>(summed(mapped<formula::Multiply>("dot", left, right),
                                      axis_bit(left.extents.rank - 1), leading(left.extents))));
}

/// [..., M] and [..., N] give [..., M, N].
template <OneOf<NumberTypes> T, class A, class Device, class U, class B, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && RankAtLeast<A, 1> && RankAtLeast<B, 1> &&
           BatchesOfVectorsBroadcast<A, B> && RankWithinLimit<std::max(A::rank, B::rank) + 1>
auto outer(const Tensor<T, A, Device>& a, const Tensor<U, B, Other>& b) {
  using namespace detail;
  const auto [left, right] = paired_vectors<T, A, B, Device>("outer", a, b);
  const auto column = reshaped(left, left.extents.permuted(last_two_swapped(left.extents.rank)));
  return Access::tensor<AfterVectors<A, B, codes<A>.back(), codes<B, A>.back()>>(
      cast_value<Canonical<T>>(mapped<formula::Multiply>("outer", column, right)));
}

/// [..., 3] twice gives [..., 3].
template <OneOf<SignedTypes> T, class A, class Device, class U, class B, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && LastDimensionsAgree<A, Shape<3>> &&
           LastDimensionsAgree<B, Shape<3>> && BatchesOfVectorsBroadcast<A, B> &&
           RankWithinLimit<std::max(A::rank, B::rank) + 1>
auto cross(const Tensor<T, A, Device>& a, const Tensor<U, B, Other>& b) {
  using namespace detail;
  constexpr const char* name = "cross";
  if (a.dim(-1) != 3 || b.dim(-1) != 3) {
    fail<ShapeError>("{}: the vectors must have length 3, not those of {} and {}", name,
                     Sizes{Access::value(a).extents}, Sizes{Access::value(b).extents});
  }
  const auto [left, right] = paired_vectors<T, A, B, Device>(name, a, b);
  const int last = left.extents.rank - 1;
  const auto next = [&](const auto& x) {
    return Recorded<Compute<T>, Device>{rolled(name, x, last, -1)};
  };
  using P = Recorded<Compute<T>, Device>;
  return Access::tensor<AfterVectors<A, B, 3>>(
      cast_value<Canonical<T>>(reshaped(next(P{left} * next(right) - next(left) * P{right}),
                                        left.extents.splice(last - 1, last, {}))));
}

/// The sum of the products over the last `Count` axes of `a` and the first of `b`.
template <int Count, OneOf<MatMulTypes> T, class A, class Device, class U, class B, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && ContractedDimensionsAgree<Count, A, B> &&
           RankWithinLimit<A::rank + B::rank - 2 * Count>
auto tensordot(const Tensor<T, A, Device>& a, const Tensor<U, B, Other>& b) {
  using namespace detail;
  constexpr int kept = A::rank - Count;
  const Extents& left = Access::value(a).extents;
  const Extents& right = Access::value(b).extents;
  if (left.part(kept, A::rank) != right.part(0, Count)) {
    fail<ShapeError>("tensordot: the last {} sizes of {} are not the first of {}", Count,
                     Sizes{left}, Sizes{right});
  }
  const Index depth = right.count(0, Count);
  const auto flat =
      product(reshaped(Access::value(a), extents_of(left.count(0, kept), depth)),
              reshaped(Access::value(b), extents_of(depth, right.count(Count, B::rank))));
  return Access::tensor<
      Decode<codes<A>.splice(kept, A::rank, codes<B, A>.part(Count, B::rank)), A, B>>(
      reshaped(flat, left.splice(kept, A::rank, right.part(Count, B::rank))));
}

/// [..., M, N] -> [..., K]. Diagonal 0 is the main one, and 1 the next above it.
template <Index Diagonal = 0, TensorType T, class S, class Device>
  requires RankAtLeast<S, 2>
auto diagonal(const Tensor<T, S, Device>& a) {
  using namespace detail;
  return Access::tensor<WithMatrixAs<S, diagonal_code<S, Diagonal>>>(
      diagonal_of("diagonal", Access::value(a), Diagonal));
}

/// [..., N] -> [..., N, N], which is zero but for its diagonal.
template <TensorType T, class S, class Device>
  requires RankAtLeast<S, 1> && RankWithinLimit<S::rank + 1>
auto diagonal_matrix(const Tensor<T, S, Device>& x) {
  using namespace detail;
  const auto& value = Access::value(x);
  return Access::tensor<Inserted<S, -1, dimension<S, -1>>>(with_diagonals(
      "diagonal_matrix", value, value.extents.splice(S::rank, S::rank, extents_of(x.dim(-1)))));
}

/// The sum of a diagonal of each matrix: [..., M, N] gives [...]. Diagonal 0 is the main one, and 1
/// the next above it.
template <Index Diagonal = 0, OneOf<NumberTypes> T, class S, class Device>
  requires RankAtLeast<S, 2>
auto trace(const Tensor<T, S, Device>& a) {
  return tfdsl::sum<-1>(tfdsl::diagonal<Diagonal>(a));
}

}  // namespace tfdsl
