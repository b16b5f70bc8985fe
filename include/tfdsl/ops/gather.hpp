#pragma once

// Reading at indices, and its gradient: adding at them. Every other indexing op stands on these.

#include <utility>

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tape/operation.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/cast.hpp"
#include "tfdsl/ops/concat.hpp"
#include "tfdsl/ops/reshape.hpp"

namespace tfdsl {
namespace detail {

/// One past the range of `Index` becomes its end, where it is still refused.
template <class I, class Device>
Value<Index, Device> as_indices(const Value<I, Device>& indices) {
  if constexpr (std::is_same_v<I, std::uint64_t>) {
    return cast_value<Index>(
        mapped<formula::Minimum>("cast", indices, formula::Number<I>{highest<Index>}));
  } else {
    return cast_value<Index>(indices);
  }
}

template <class I, class S, class Device>
Value<Index, Device> indices_of(const Tensor<I, S, Device>& indices) {
  return as_indices(Access::value(indices));
}

/// `noun` is what the op calls one of the indices. Those from `low` to 0 are let through.
template <class Device>
void check_indices(const char* op, const char* noun, const Value<Index, Device>& indices,
                   Index bound, Index low = 0) {
  const Array* const inputs[] = {&indices};
  Tracing tracing(inputs);
  const IndexCheck job{op, noun, indices.data(), indices.extents.count(), low, bound};
  check_range(indices.on, job);
  if (!tracing) return;
  const Forward again = [](const void* same, std::span<Array> all, Array*, Batch*) {
    const auto& own = *static_cast<const IndexCheck*>(same);
    check_indices(own.op, own.noun, Value<Index, Device>{std::move(all[0])}, own.bound, own.low);
    return true;
  };
  tracing.end({&job, sizeof job, again}, inputs, {});
}

template <class T, class I, class Device>
IndexedRows<T, I> rows_along(const Extents& table, int axis, const T* input, T* output,
                             const Value<I, Device>& indices) {
  return {input,
          output,
          indices.data(),
          indices.extents.count(),
          table.count(axis + 1, table.rank),
          table.count(0, axis),
          table[axis]};
}

template <class T, class Device>
struct ScatterSum;

template <class T, class Device, class I = Index>
struct Gather {
  using V = Value<T, Device>;
  using Indices = Value<I, Device>;
  static constexpr Keeps keeps{.inputs = 0b10};
  static constexpr Slope slope = Slope::linear_in_first;
  const char* name;
  int axis;

  void explain(const Listener& tell) const { tell(op::Gather{axis}); }

  [[nodiscard]] V forward(const V& table, const Indices& indices) const {
    V rows = V::make(name, table.extents.splice(axis, axis + 1, indices.extents));
    if constexpr (std::is_same_v<T, float>) {
      if (const PackedWeight* own = packed_weight(table); own && own->is_table && axis == 0) {
        const Value<Index, Device> channels = as_indices(indices);
        check_indices(name, "index", channels, table.extents[0]);
        widen(*own,
              {channels.data(), channels.extents.count(), rows.writable(), own->matrix.depth, 1});
        return rows;
      }
    }
    if (!gather_rows(V::on,
                     rows_along(table.extents, axis, table.data(), rows.writable(), indices)) ||
        rows.extents.count() == 0) {
      check_indices(name, "index", as_indices(indices), table.extents[axis]);
    }
    return rows;
  }

  bool to_batch(Batch& batch) {
    if (batch.has(1)) return axis == 0 && !batch.has(0);
    ++axis;
    return true;
  }

  void backward(Backward& pass) const {
    pass.give(0, run(ScatterSum<T, Device>{name, axis, pass.input(0).extents}, V{pass.gradient()},
                     as_indices(Indices{pass.input(1)})));
  }
};

/// A table that is zero but for the sums of some rows. Along the first axis, or if they are few,
/// it is held as those rows until it is read.
template <class T, class Device>
struct ScatterSum {
  using V = Value<T, Device>;
  using Indices = Value<Index, Device>;
  using C = Compute<T>;
  static constexpr Keeps keeps{.inputs = 0b10};
  static constexpr Slope slope = Slope::linear_in_first;
  const char* name;
  int axis;
  Extents table;

  [[nodiscard]] V forward(const V& rows, const Indices& indices) const {
    checked_count(name, table);
    const Index count = indices.extents.count();
    if (axis > 0 && 8 * count > table[axis]) {
      const auto sums = Value<C, Device>::filled(name, table, {});
      scatter_add_rows(
          V::on, rows_along(table, axis, converted<C>(rows).data(), sums.writable(), indices));
      return converted<T>(sums);
    }
    V result{V::lazy_zeros(table)};
    auto& sparse = result.deferred();
    V dense = rows;
    // Rows that are sparse themselves would make a chain as long as the tape.
    if (dense.is_deferred()) V::unshare(dense);
    const Indices flat = axis > 0 ? in_every_table(indices) : indices;
    sparse.row_size = table.count(axis + 1, table.rank);
    sparse.rows.push_back({flat.buffer, std::move(dense.buffer), flat.extents.count()});
    sparse.make_dense = make_dense;
    sparse.merge = merge;
    sparse.add_to = add_to;
    return result;
  }

  bool to_batch(Batch& batch) {
    *this = {name, axis + 1, batch.of(table)};
    return !batch.has(1);
  }

  void backward(Backward& pass) const {
    pass.give(0, run(Gather<T, Device>{name, axis}, V{pass.gradient()}, Indices{pass.input(1)}));
  }

  /// The indices once for each position of the axes before `axis`, as those of all the rows.
  [[nodiscard]] Indices in_every_table(const Indices& indices) const {
    const auto starts =
        Indices::counting(name, extents_of(table.count(0, axis), 1), 0, table[axis]);
    const Indices own{{indices.buffer, {}, extents_of(indices.extents.count())}};
    return map_untaped<Index, Device>(name, [](auto a, auto b) { return a + b; }, starts, own);
  }

  static Shared<Buffer> make_dense(const Deferred& sparse) {
    return sum_rows(sparse, sparse.capacity, nullptr);
  }

  static void add_to(const Deferred& sparse, void* elements, [[maybe_unused]] float* dropped) {
    if constexpr (is_half<T>) {
      const Deferred::Rows rows = merge(sparse);
      const Extents sizes = extents_of(rows.count, sparse.row_size);
      const auto job = [&]<class U>(const U* from, U* to) {
        return IndexedRows<U>{from,
                              to,
                              static_cast<const Index*>(data_of(rows.indices)),
                              rows.count,
                              sparse.row_size,
                              1,
                              sparse.capacity / std::max<Index>(sizes[1], 1)};
      };
      const auto taken = [&]<class U>(const U* from) {
        auto some = Value<U, Device>::make("gather", sizes);
        gather_rows(V::on, job(from, some.writable()));
        return some;
      };
      const auto rest = dropped != nullptr ? taken(dropped) : Value<float, Device>{};
      const V sum = dense_sum(taken(static_cast<T*>(elements)), V{{rows.values, {}, sizes}}, rest);
      put_rows(V::on, job(sum.data(), static_cast<T*>(elements)));
      if (dropped != nullptr) put_rows(V::on, job(rest.data(), dropped));
    } else {
      add_rows(sparse, static_cast<T*>(elements), sparse.capacity, nullptr);
    }
  }

  static Deferred::Rows merge(const Deferred& sparse) {
    const Indices indices = all_of<Index>(sparse, &Deferred::Rows::indices, 1);
    const Index total = indices.extents.count();
    const auto groups = Indices::make("gather", indices.extents);
    const Index count = group_indices(V::on, indices.writable(), total, groups.writable());
    return {indices.buffer, sum_rows(sparse, count * sparse.row_size, groups.data()), count};
  }

  /// The indices or the values of all the rows, in a buffer of their own.
  template <class U>
  static Value<U, Device> all_of(const Deferred& sparse, Shared<Buffer> Deferred::Rows::* part,
                                 Index width) {
    PoolVector<Columns<U>> parts;
    Index total = 0;
    for (const Deferred::Rows& rows : sparse.rows) {
      parts.push_back({static_cast<const U*>(data_of(rows.*part)), rows.count * width});
      total += rows.count * width;
    }
    auto all = Value<U, Device>::make("gather", extents_of(total));
    join_columns<U>(V::on, parts, 1, all.writable());
    return all;
  }

  static Shared<Buffer> sum_rows(const Deferred& sparse, Index size, const Index* places) {
    const auto sums = Value<C, Device>::filled("gather", extents_of(size), {});
    add_rows(sparse, sums.writable(), size, places);
    return converted<T>(sums).buffer;
  }

  /// Adds the rows to `size` elements: at their own indices, or at `places` if given. They go in
  /// one call, which can then see that a row has many terms.
  static void add_rows(const Deferred& sparse, C* sums, Index size, const Index* places) {
    if (sparse.rows.empty()) return;
    Deferred::Rows rows = sparse.rows[0];
    if (sparse.rows.size() > 1) {
      const Indices indices = all_of<Index>(sparse, &Deferred::Rows::indices, 1);
      rows = {indices.buffer, all_of<T>(sparse, &Deferred::Rows::values, sparse.row_size).buffer,
              indices.extents.count()};
    }
    const auto values = converted<C>(V{{rows.values, {}, extents_of(rows.count, sparse.row_size)}});
    const Index* at = places != nullptr ? places : static_cast<const Index*>(data_of(rows.indices));
    scatter_add_rows(V::on, IndexedRows<C>{values.data(), sums, at, rows.count, sparse.row_size, 1,
                                           size / std::max<Index>(sparse.row_size, 1)});
  }
};

template <class T, class Device, class I>
Value<T, Device> gathered(const char* op, const Value<T, Device>& table, int axis,
                          const Value<I, Device>& indices) {
  return run(Gather<T, Device, I>{op, axis}, table, indices);
}

/// Where the elements lie, in a tensor of sizes `whole`, that `indices` names along `axis`. On
/// another axis, they may have size 1.
template <class Device>
Value<Index, Device> flat_positions(const char* op, const Extents& whole, int axis,
                                    const Value<Index, Device>& indices) {
  using Indices = Value<Index, Device>;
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

/// `dims` with the dimension of `x` wherever it has a 1 that may stretch, but along `axis`.
constexpr Extents stretched_but_along(Extents dims, const Extents& x, int axis,
                                      Axes stretches = ~Axes{0}) {
  for (int each = 0; each < dims.rank; ++each) {
    if (each != axis && dims[each] == 1 && has_axis(stretches, each)) dims[each] = x[each];
  }
  return dims;
}

template <int Axis, class S, class Dims>
using StretchedIndices =
    Decode<stretched_but_along(codes<Dims>, codes<S, Dims>, wrap_axis(Axis, S::rank)), Dims, S>;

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
  return Access::tensor<Splice<S, axis, axis + 1, Dims>>(
      gathered("gather", Access::value(table), axis, Access::value(indices)));
}

/// Along axis 1, `result[i, j] = x[i, indices[i, j]]`, and so on. On the other axes, indices of
/// size 1 are stretched to `x`.
template <int Axis, TensorType T, class S, class Device, OneOf<IntegerTypes> I, class Dims,
          class Other>
  requires SameDevice<Device, Other> && AxisInRange<S, Axis> &&
           OtherDimensionsAgree<Axis, S, detail::StretchedIndices<Axis, S, Dims>>
auto take_along_axis(const Tensor<T, S, Device>& x, const Tensor<I, Dims, Other>& indices) {
  using namespace detail;
  constexpr int axis = wrap_axis(Axis, S::rank);
  using Full = StretchedIndices<Axis, S, Dims>;
  using Result = Decode<best_known(codes<Full>, codes<S, Full>.with(axis, dynamic_code)), Full, S>;
  const Extents& whole = Access::value(x).extents;
  check_same_but_along("take_along_axis", axis, whole,
                       stretched_but_along(Access::value(indices).extents, whole, axis,
                                           stretchable_axes(codes<Dims>)));
  return Access::tensor<Result>(
      taken_along("take_along_axis", Access::value(x), axis, indices_of(indices)));
}

}  // namespace tfdsl
