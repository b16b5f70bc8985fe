#pragma once

// Reading at indices, and its gradient: adding at them. Every other indexing op stands on these.

#include <utility>

#include "tfdsl/core/elementwise.hpp"
#include "tfdsl/core/operation.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/cast.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/reshape.hpp"

namespace tfdsl {
namespace detail {

template <class I, class S, class Device>
Value<Index, Device> indices_of(const Tensor<I, S, Device>& indices) {
  if constexpr (is_same_dtype<I, std::uint64_t>) {
    const formula::Number<std::uint64_t> largest{highest<Index>};
    return converted<Index>(mapped<formula::Minimum>("cast", Access::value(indices), largest));
  } else {
    return converted<Index>(Access::value(indices));
  }
}

/// `noun` is what the op calls one of the indices. Those from `low` to 0 are let through.
template <class Device>
void check_indices(const char* op, const char* noun, const Value<Index, Device>& indices,
                   Index bound, Index low = 0) {
  const Index count = indices.extents.count();
  if (const Index position = find_outside(indices.on, indices.data(), count, low, bound);
      position < count) {
    fail<ValueError>("{}: {} {} at position {} is outside [0, {})", op, noun,
                     indices.data()[position], position, bound);
  }
}

template <class T>
IndexedRows<T> rows_along(const Extents& table, int axis, const T* input, T* output,
                          const Array& indices) {
  return {input,
          output,
          static_cast<const Index*>(indices.bytes()),
          indices.extents.count(),
          table.count(axis + 1, table.rank),
          table.count(0, axis),
          table[axis]};
}

template <class T, class Device>
struct ScatterSum;

template <class T, class Device>
struct Gather {
  using V = Value<T, Device>;
  using Indices = Value<Index, Device>;
  static constexpr Keeps keeps{.inputs = 0b10};
  const char* name;
  int axis;

  [[nodiscard]] V forward(const V& table, const Indices& indices) const {
    V rows = V::make(name, table.extents.splice(axis, axis + 1, indices.extents));
    gather_rows(V::on, rows_along(table.extents, axis, table.data(), rows.writable(), indices));
    return rows;
  }

  void backward(Backward& pass) const {
    pass.give(0, run(ScatterSum<T, Device>{name, axis, pass.input(0).extents}, V{pass.gradient()},
                     Indices{pass.input(1)}));
  }
};

/// A table that is zero but for the sums of some rows. Along the first axis, it is held as those
/// rows until it is read.
template <class T, class Device>
struct ScatterSum {
  using V = Value<T, Device>;
  using Indices = Value<Index, Device>;
  using C = Compute<T>;
  static constexpr Keeps keeps{.inputs = 0b10};
  const char* name;
  int axis;
  Extents table;

  [[nodiscard]] V forward(const V& rows, const Indices& indices) const {
    checked_count(name, table);
    if (axis > 0) {
      const auto sums = Value<C, Device>::filled(name, table, {});
      scatter_add_rows(
          V::on, rows_along(table, axis, converted<C>(rows).data(), sums.writable(), indices));
      return converted<T>(sums);
    }
    V result{V::lazy_zeros(table)};
    auto& sparse = static_cast<Deferred&>(*result.buffer);
    V dense = rows;
    // Rows that are sparse themselves would make a chain as long as the tape.
    if (dense.is_deferred()) V::unshare(dense);
    sparse.row_size = table.count(1, table.rank);
    sparse.rows.push_back({indices.buffer, std::move(dense.buffer), indices.extents.count()});
    sparse.make_dense = make_dense;
    return result;
  }

  void backward(Backward& pass) const {
    pass.give(0, run(Gather<T, Device>{name, axis}, V{pass.gradient()}, Indices{pass.input(1)}));
  }

  static Shared<Buffer> make_dense(const Deferred& sparse) {
    const auto sums = Value<C, Device>::filled("gather", extents_of(sparse.capacity), {});
    for (const Deferred::Rows& rows : sparse.rows) {
      const auto values =
          converted<C>(V{{rows.values, {}, extents_of(rows.count, sparse.row_size)}});
      scatter_add_rows(V::on, IndexedRows<C>{values.data(), sums.writable(),
                                             static_cast<const Index*>(data_of(rows.indices)),
                                             rows.count, sparse.row_size});
    }
    return converted<T>(sums).buffer;
  }
};

/// The caller vouches for the indices.
template <class T, class Device>
Value<T, Device> gathered(const char* op, const Value<T, Device>& table, int axis,
                          const Value<Index, Device>& indices) {
  return run(Gather<T, Device>{op, axis}, table, indices);
}

/// `x` with one axis in place of its first `count`.
template <class T, class Device>
Value<T, Device> flattened(const Value<T, Device>& x, int count) {
  return reshaped(x, x.extents.splice(0, count, extents_of(x.extents.count(0, count))));
}

template <class T, class Device>
Value<T, Device> flattened(const Value<T, Device>& x) {
  return flattened(x, x.extents.rank);
}

/// Where the elements lie, in a tensor of sizes `whole`, that `indices` names along `axis`.
template <class Device>
Value<Index, Device> flat_positions(const char* op, const Extents& whole, int axis,
                                    const Value<Index, Device>& indices) {
  using Indices = Value<Index, Device>;
  check_same_but_along(op, axis, whole, indices.extents);
  check_indices(op, "index", indices, whole[axis]);
  const Index inner = whole.count(axis + 1, whole.rank);
  const Extents after = whole.part(axis + 1, whole.rank);
  const Extents before = whole.reduced(~(axis_bit(axis) - 1), true);
  const auto position = [](auto index, auto stride, auto start, auto offset) {
    return start + index * stride + offset;
  };
  return map_values<Index, Device>(op, position, indices, formula::Number<Index>{inner},
                                   Indices::counting(op, before, 0, whole[axis] * inner),
                                   Indices::counting(op, after));
}

template <class T, class Device>
Value<T, Device> taken_along(const char* op, const Value<T, Device>& x, int axis,
                             const Value<Index, Device>& indices) {
  return gathered(op, flattened(x), 0, flat_positions(op, x.extents, axis, indices));
}

}  // namespace detail

/// The positions along `Axis` that `indices` names, whose dimensions replace that axis: [N,
/// rest...] and [dims...] give [dims..., rest...]. Along the first axis, the table's gradient is
/// held as those rows, and made dense only if it is read.
template <int Axis = 0, TensorType T, class S, class Device, OneOf<IntegerTypes> I, class Dims,
          class Other>
  requires SameDevice<Device, Other> && AxisInRange<S, Axis> &&
           RankWithinLimit<S::rank - 1 + Dims::rank>
auto gather(const Tensor<T, S, Device>& table, const Tensor<I, Dims, Other>& indices) {
  using namespace detail;
  constexpr int axis = wrap_axis(Axis, S::rank);
  const auto positions = indices_of(indices);
  check_indices("gather", "index", positions, table.dim(axis));
  return Access::tensor<Splice<S, axis, axis + 1, Dims>>(
      gathered("gather", Access::value(table), axis, positions));
}

/// Along axis 1, `result[i, j] = x[i, indices[i, j]]`, and so on. The result has the indices'
/// shape.
template <int Axis, TensorType T, class S, class Device, OneOf<IntegerTypes> I, class Dims,
          class Other>
  requires SameDevice<Device, Other> && AxisInRange<S, Axis> && OtherDimensionsAgree<Axis, S, Dims>
auto take_along_axis(const Tensor<T, S, Device>& x, const Tensor<I, Dims, Other>& indices) {
  using namespace detail;
  constexpr int axis = wrap_axis(Axis, S::rank);
  using Result = Decode<best_known(codes<Dims>, codes<S, Dims>.with(axis, dynamic_code)), Dims, S>;
  return Access::tensor<Result>(
      taken_along("take_along_axis", Access::value(x), axis, indices_of(indices)));
}

}  // namespace tfdsl
