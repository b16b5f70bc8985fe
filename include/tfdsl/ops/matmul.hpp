#pragma once

#include <utility>

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tape/broadcast.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/broadcast.hpp"
#include "tfdsl/ops/cast.hpp"
#include "tfdsl/ops/reshape.hpp"

namespace tfdsl {

using MatMulTypes = NumberTypes;

namespace detail {

template <class T, class Device>
Value<T, Device> as_matrix(const Value<T, Device>& x) {
  return flattened(x, x.extents.rank - 1);
}

/// `a * b + bias`. Either `b` is one matrix, by which all rows of `a` are multiplied, or the two
/// have the same leading sizes.
template <class T, class Device>
struct MatMul {
  using V = Value<T, Device>;
  static constexpr const char* name = "matmul";
  static constexpr Keeps keeps{.inputs = 0b11};
  bool transpose_a = false;
  bool transpose_b = false;

  void explain(OpAttributes& attributes) const {
    attributes.is(OpKind::matmul, extents_of(transpose_a, transpose_b));
  }

  [[nodiscard]] V forward(const V& a, const V& b) const { return multiply(a, b, nullptr); }
  [[nodiscard]] V forward(const V& a, const V& b, const V& bias) const {
    return multiply(a, b, bias.data());
  }

  void backward(Backward& pass) const {
    V gradient{pass.gradient()};
    if (pass.wants(2)) pass.give(2, sum_to(gradient, pass.input(2).extents));
    if (pass.wants(0)) {
      const V b = conjugated(V{pass.input(1)});
      pass.give(0, transpose_a ? times(b, transpose_b, gradient, true)
                               : times(gradient, false, b, !transpose_b));
    }
    if (pass.wants(1)) {
      V a = conjugated(V{pass.input(0)});
      if (pass.input(1).extents.rank == 2 && a.extents.rank != 2) {
        a = as_matrix(a);
        gradient = as_matrix(gradient);
      }
      pass.give(1, transpose_b ? times(gradient, true, a, transpose_a)
                               : times(a, !transpose_a, gradient, false));
    }
  }

 private:
  [[gnu::noinline]] static V times(const V& a, bool transposes_a, const V& b, bool transposes_b) {
    return run(MatMul{transposes_a, transposes_b}, a, b);
  }

  [[gnu::noinline]] V multiply(const V& a, const V& b, const T* bias) const {
    const int last = a.extents.rank - 1;
    const Index columns = b.extents[b.extents.rank - (transpose_b ? 2 : 1)];
    const Index depth = a.extents[transpose_a ? last - 1 : last];
    // The sizes are changed in place: a copy of them would have to wait for those stores.
    V result{{{}, {}, a.extents}};
    Extents& sizes = result.extents;
    sizes[last] = columns;
    if (transpose_a) sizes[last - 1] = a.extents[last];
    result.buffer = allocate<T>(V::on, checked_count("matmul", sizes));
    const int batch_axes = b.extents.rank - 2;
    gemm(V::on,
         Product<T>{a.data(), b.data(), bias, result.writable(), sizes.count(0, batch_axes),
                    sizes.count(batch_axes, last), columns, depth, transpose_a, transpose_b});
    return result;
  }
};

/// The size of a right operand that a product sums over.
constexpr Index depth_of(const Extents& b) { return b[b.rank > 1 ? b.rank - 2 : 0]; }

inline void check_inner_sizes(const char* op, const Extents& a, const Extents& b) {
  if (a.back() == depth_of(b)) return;
  fail<ShapeError>("{}: inner sizes differ: {} x {}", op, Sizes{a}, Sizes{b});
}

/// float16 and bfloat16 are summed in float.
template <class T, class Device, class... Rest>
Value<T, Device> product(const Value<T, Device>& a, const Rest&... rest) {
  if constexpr (is_half<T> && !multiplies_halves<Device>) {
    return cast_value<T>(product(cast_value<float>(a), cast_value<float>(rest)...));
  } else {
    return run(MatMul<T, Device>{}, a, rest...);
  }
}

/// `a` times the transpose of the matrix `b`.
template <class T, class Device>
Value<T, Device> product_with_rows(const Value<T, Device>& a, const Value<T, Device>& b) {
  return run(MatMul<T, Device>{false, true}, a, b);
}

constexpr Extents leading(const Extents& dims) { return dims.part(0, dims.rank - 2); }

/// Two batches of matrices, stretched to the same leading sizes.
template <class T, class Device>
std::pair<Value<T, Device>, Value<T, Device>> paired_batches(const char* op,
                                                             const Value<T, Device>& a,
                                                             Axes a_stretches,
                                                             const Value<T, Device>& b,
                                                             Axes b_stretches) {
  const Array heads[] = {{{}, {}, leading(a.extents)}, {{}, {}, leading(b.extents)}};
  const Input operands[] = {{&heads[0], a_stretches}, {&heads[1], b_stretches}};
  const Extents batch = broadcast_extents(op, operands);
  return {stretched(a, a.extents.splice(0, a.extents.rank - 2, batch)),
          stretched(b, b.extents.splice(0, b.extents.rank - 2, batch))};
}

/// A vector adds no axis of its own.
constexpr Extents matmul_codes(const Extents& a, const Extents& b) {
  Extents result = broadcast_codes(leading(a), leading(b));
  if (a.rank > 1) result.push_back(a[a.rank - 2]);
  if (b.rank > 1) result.push_back(b.back());
  return result;
}

/// `f(a, b)` for an `f` of matrices that gives [..., M, N]. A vector `a` is taken for a row, and a
/// vector `b` for a column.
template <class V, class F>
V on_rows_and_columns(const V& a, const V& b, const F& f) {
  const V result = f(a.extents.rank > 1 ? a : reshaped(a, extents_of(1, a.extents[0])),
                     b.extents.rank > 1 ? b : reshaped(b, extents_of(b.extents[0], 1)));
  const int last = result.extents.rank - 1;
  const Axes added =
      (a.extents.rank > 1 ? 0 : axis_bit(last - 1)) | (b.extents.rank > 1 ? 0 : axis_bit(last));
  return reshaped(result, result.extents.reduced(added, false));
}

template <class A, class B>
inline constexpr bool inner_sizes_match =
    A::rank >= 1 && B::rank >= 1 && can_match(codes<A>.back(), depth_of(codes<B, A>));

template <class A, class B>
inline constexpr bool leading_sizes_broadcast =
    can_broadcast(leading(codes<A>), leading(codes<B, A>));

}  // namespace detail

/// The last dimension of `A` agrees with the last but one of `B`, or with its only one.
template <class A, class B>
concept InnerDimensionsAgree = detail::inner_sizes_match<A, B>;

template <class A, class B>
concept LeadingDimensionsBroadcast = detail::leading_sizes_broadcast<A, B>;

/// [..., M, K] x [..., K, N] -> [..., M, N]. Leading dimensions broadcast. A vector is a row on
/// the left and a column on the right, and the result lacks that axis.
template <OneOf<MatMulTypes> T, class A, class Device, class U, class B, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && RankAtLeast<A, 1> && RankAtLeast<B, 1> &&
           InnerDimensionsAgree<A, B> && LeadingDimensionsBroadcast<A, B>
auto matmul(const Tensor<T, A, Device>& a, const Tensor<U, B, Other>& b) {
  using namespace detail;
  using Result = Decode<matmul_codes(codes<A>, codes<B, A>), A, B>;
  const auto& left = Access::value(a);
  const auto& right = Access::value(b);
  check_inner_sizes("matmul", left.extents, right.extents);
  const auto multiply = [](const auto& rows, const auto& columns) {
    if constexpr (B::rank <= 2) {
      return product(rows, columns);
    } else {
      const auto [lefts, rights] =
          paired_batches("matmul: leading dimensions", rows, stretchable_axes(codes<A>), columns,
                         stretchable_axes(codes<B>));
      return product(lefts, rights);
    }
  };
  if constexpr (A::rank > 1 && B::rank > 1) {
    return Access::tensor<Result>(multiply(left, right));
  } else {
    return Access::tensor<Result>(on_rows_and_columns(left, right, multiply));
  }
}

}  // namespace tfdsl
