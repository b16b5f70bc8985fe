#pragma once

#include <utility>

#include "tfdsl/core/operation.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/cast.hpp"

namespace tfdsl {
namespace detail {

/// `noun` is what the op calls one of the indices.
template <class Device>
void check_indices(const char* op, const char* noun, const Value<Index, Device>& indices,
                   Index bound) {
  const Index count = indices.extents.count();
  if (const Index position = find_outside(indices.on, indices.data(), count, bound);
      position < count) {
    fail<ValueError>("{}: {} {} at position {} is outside [0, {})", op, noun,
                     indices.data()[position], position, bound);
  }
}

template <class T, class Device>
struct ScatterRows;

template <class T, class Device>
struct GatherRows {
  using V = Value<T, Device>;
  using Indices = Value<Index, Device>;
  static constexpr Keeps keeps{.inputs = 0b10};

  static V forward(const V& table, const Indices& indices) {
    check_indices("gather", "index", indices, table.extents[0]);
    V rows = V::make("gather", table.extents.splice(0, 1, indices.extents));
    gather_rows(
        V::on, IndexedRows<T>{table.data(), rows.writable(), indices.data(),
                              indices.extents.count(), table.extents.count(1, table.extents.rank)});
    return rows;
  }

  static void backward(Backward& pass) {
    pass.give(0, run(ScatterRows<T, Device>{pass.input(0).extents}, V{pass.gradient()},
                     Indices{pass.input(1)}));
  }
};

/// A table that is zero but for the sums of some rows. It is held as those rows until it is read.
template <class T, class Device>
struct ScatterRows {
  using V = Value<T, Device>;
  using Indices = Value<Index, Device>;
  static constexpr Keeps keeps{.inputs = 0b10};
  Extents table;

  [[nodiscard]] V forward(const V& rows, const Indices& indices) const {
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

  static void backward(Backward& pass) {
    pass.give(0, run(GatherRows<T, Device>{}, V{pass.gradient()}, Indices{pass.input(1)}));
  }

  static Shared<Buffer> make_dense(const Deferred& sparse) {
    using C = Compute<T>;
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

}  // namespace detail

/// The rows of `table` that `indices` names: [N, rest...] and [dims...] give [dims..., rest...].
/// The table's gradient is held as those rows, and made dense only if it is read.
template <TensorType T, class S, class Device, OneOf<IntegerTypes> I, class Dims, class Other>
  requires SameDevice<Device, Other> && RankAtLeast<S, 1> &&
           RankWithinLimit<S::rank - 1 + Dims::rank>
auto gather(const Tensor<T, S, Device>& table, const Tensor<I, Dims, Other>& indices) {
  return detail::Access::tensor<detail::Splice<S, 0, 1, Dims>>(
      detail::run(detail::GatherRows<detail::Canonical<T>, Device>{}, detail::Access::value(table),
                  detail::cast_value<Index>(detail::Access::value(indices))));
}

}  // namespace tfdsl
