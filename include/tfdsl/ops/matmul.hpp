#pragma once

#include <utility>

#include "tfdsl/backend/cpu_narrow.hpp"
#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tape/broadcast.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/broadcast.hpp"
#include "tfdsl/ops/cast.hpp"
#include "tfdsl/ops/packed_floats.hpp"
#include "tfdsl/ops/reshape.hpp"

namespace tfdsl {

/// The dtypes that `matmul` and `einsum` take: floats, integers and complex numbers.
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
  static constexpr Slope slope = Slope::bilinear;
  bool transpose_a = false;
  bool transpose_b = false;

  void explain(const Listener& tell) const { tell(op::Product{transpose_a, transpose_b}); }

  [[nodiscard]] V forward(const V& a, const V& b) const { return multiply(a, b, nullptr); }
  [[nodiscard]] V forward(const V& a, const V& b, const V& bias) const {
    return multiply(a, b, bias.data());
  }

  bool to_batch(Batch& batch) const {
    const Extents a = batch.sample(0);
    const bool has_one_matrix = batch.sample(1).rank == 2;
    if (batch.has(2)) return false;
    if (has_one_matrix && !batch.has(1) && !transpose_a) return true;
    if (!batch.stretch(2)) return false;
    if (has_one_matrix)
      batch.reshape(0, extents_of(batch.size(), a.count(0, a.rank - 1), a.back()));
    return true;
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
    const auto job = [&](const T* right) {
      return Product<T>{a.data(),
                        right,
                        bias,
                        result.writable(),
                        sizes.count(0, batch_axes),
                        sizes.count(batch_axes, last),
                        columns,
                        depth,
                        transpose_a,
                        transpose_b};
    };
    if constexpr (is_half<T> && SameDevice<Device, Cpu>) {
      if (depth == 0 || sizes.count() == 0) {
        return bias == nullptr ? V::filled(name, sizes, {}) : rows_of(bias, std::move(result));
      }
      gemm_halves(V::on, job(b.data()));
    } else if (std::is_same_v<T, float> && b.buffer && b.buffer->is_packed) [[unlikely]] {
      multiply_packed(job(nullptr), b);
    } else {
      gemm(V::on, job(b.data()));
    }
    return result;
  }

  static V rows_of(const T* bias, V result) {
    const Extents sizes = as_matrix(V{result.detached()}).extents;
    read_view(V::on, bias, {sizes, extents_of(0, 1)}, result.writable());
    return result;
  }

  /// The other way round, as for a gradient, and on a GPU, the weight is widened first.
  [[gnu::noinline]] static void multiply_packed(Product<T> job, const V& b) {
    const PackedMatrix* const matrix = packed_factor(b, job.transpose_b);
    if (matrix != nullptr && b.extents.rank == 2 && job.rows > 0) {
      issue([](const PackedMatrix* by,
               const Product<T>& own) { cpu::multiplied_by(by, cpu::of_product(own, 0)); },
            matrix, job);
      return;
    }
    const V floats = unpacked(b);
    job.b = floats.data();
    gemm(V::on, job);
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
  return run(MatMul<T, Device>{}, a, rest...);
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
auto on_rows_and_columns(const V& a, const V& b, const F& f) {
  const auto result = f(a.extents.rank > 1 ? a : reshaped(a, extents_of(1, a.extents[0])),
                        b.extents.rank > 1 ? b : reshaped(b, extents_of(b.extents[0], 1)));
  const int last = result.extents.rank - 1;
  const Axes added =
      (a.extents.rank > 1 ? 0 : axis_bit(last - 1)) | (b.extents.rank > 1 ? 0 : axis_bit(last));
  return reshaped(result, result.extents.reduced(added, false));
}

/// The tensor that `f` gives, a product of two matrices or of two batches with the same sizes.
template <class A, class B, class V, class F>
auto multiplied(const char* op, const char* op_on_batches, const V& a, const V& b, const F& f) {
  using Result = Decode<matmul_codes(codes<A>, codes<B, A>), A, B>;
  check_inner_sizes(op, a.extents, b.extents);
  const auto multiply = [&](const V& rows, const V& columns) {
    if constexpr (B::rank <= 2) {
      return f(rows, columns);
    } else {
      const auto [lefts, rights] = paired_batches(op_on_batches, rows, stretchable_axes(codes<A>),
                                                  columns, stretchable_axes(codes<B>));
      return f(lefts, rights);
    }
  };
  if constexpr (A::rank > 1 && B::rank > 1) {
    return Access::tensor<Result>(multiply(a, b));
  } else {
    return Access::tensor<Result>(on_rows_and_columns(a, b, multiply));
  }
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

/// The batch dimensions of two matrix operands, which are all but the last two, broadcast.
template <class A, class B>
concept LeadingDimensionsBroadcast = detail::leading_sizes_broadcast<A, B>;

/// [..., M, K] x [..., K, N] -> [..., M, N]. Leading dimensions broadcast. A vector is a row on
/// the left and a column on the right, and the result lacks that axis.
template <OneOf<MatMulTypes> T, class A, class Device, class U, class B, class Other>
  requires SameDtype<T, U> && SameDevice<Device, Other> && RankAtLeast<A, 1> && RankAtLeast<B, 1> &&
           InnerDimensionsAgree<A, B> && LeadingDimensionsBroadcast<A, B>
auto matmul(const Tensor<T, A, Device>& a, const Tensor<U, B, Other>& b) {
  using namespace detail;
  return multiplied<A, B>("matmul", "matmul: leading dimensions", Access::value(a),
                          Access::value(b),
                          product<Canonical<T>, Device, Value<Canonical<T>, Device>>);
}

}  // namespace tfdsl
