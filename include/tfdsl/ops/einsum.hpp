#pragma once

// Operands are contracted in pairs from the left, each pair as one batch of matrix products.

#include <algorithm>
#include <cstddef>
#include <span>

#include "tfdsl/core/tape/view.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/matmul.hpp"
#include "tfdsl/ops/reduce.hpp"
#include "tfdsl/ops/transpose.hpp"
#include "tfdsl/types/equation.hpp"

namespace tfdsl {
namespace detail {

/// Those of `labels` that are in `set`, in their order.
inline Extents among(const Extents& labels, LabelSet set) {
  Extents kept;
  for (const Index label : labels) {
    if ((set & label_bit(label)) != 0) kept.push_back(label);
  }
  return kept;
}

inline Extents chained(const Extents& a, const Extents& b, const Extents& c) {
  return c.splice(0, 0, b).splice(0, 0, a);
}

/// A value with a label for each axis.
template <class T, class Device>
struct Labelled {
  using V = Value<T, Device>;
  V value;
  Extents labels;

  [[nodiscard]] Extents axes_for(const Extents& wanted) const {
    Extents axes;
    for (const Index label : wanted) {
      axes.push_back(std::ranges::find(labels, label) - labels.begin());
    }
    return axes;
  }

  [[nodiscard]] Extents sizes_for(const Extents& wanted) const {
    return value.extents.permuted(axes_for(wanted));
  }

  [[nodiscard]] V arranged(const Extents& order) const {
    return transposed(value, axes_for(order));
  }

  /// A label that is repeated keeps its diagonal, and one that is not `needed` is summed over.
  [[nodiscard]] Labelled reduced_to(LabelSet needed) const {
    const Layout whole = row_major(value.extents);
    Layout view;
    Extents distinct;
    Axes unneeded = 0;
    for (int axis = 0; axis < labels.rank; ++axis) {
      const auto place =
          static_cast<int>(std::ranges::find(distinct, labels[axis]) - distinct.begin());
      if (place == distinct.rank) {
        distinct.push_back(labels[axis]);
        view.extents.push_back(whole.extents[axis]);
        view.strides.push_back(0);
      }
      view.strides[place] += whole.strides[axis];
      if ((needed & label_bit(labels[axis])) == 0) unneeded |= axis_bit(place);
    }
    const V x = distinct.rank == labels.rank ? value : extracted("einsum", value, view);
    return {unneeded == 0 ? x : summed(x, unneeded, x.extents.reduced(unneeded, false)),
            among(distinct, needed)};
  }

  /// As [batch, first, second], or [batch, second, first] where that saves a copy and `flipped`
  /// says so.
  [[nodiscard]] V as_matrices(const Extents& batch, Extents first, Extents second,
                              bool& flipped) const {
    flipped = labels != chained(batch, first, second) && labels == chained(batch, second, first);
    if (flipped) std::swap(first, second);
    return reshaped(
        arranged(chained(batch, first, second)),
        extents_of(sizes_for(batch).count(), sizes_for(first).count(), sizes_for(second).count()));
  }

  [[nodiscard]] Labelled times(const Labelled& other, LabelSet needed) const {
    const LabelSet shared = set_of(labels) & set_of(other.labels);
    const Extents batch = among(labels, shared & needed);
    const Extents depth = among(labels, shared & ~needed);
    const Extents rows = among(labels, ~shared);
    const Extents columns = among(other.labels, ~shared);
    MatMul<T, Device> op;
    const V a = as_matrices(batch, rows, depth, op.transpose_a);
    const V b = other.as_matrices(batch, depth, columns, op.transpose_b);
    // Matrices with nothing to sum, or with one element, would waste the product's tiles.
    V result;
    if (depth.rank == 0) {
      result = mapped<formula::Multiply>("einsum", a, b);
    } else if (rows.rank + columns.rank == 0) {
      result = sum_to(mapped<formula::Multiply>("einsum", a, reshaped(b, a.extents)),
                      a.extents.with(2, 1));
    } else {
      result = run(op, a, b);
    }
    return {reshaped(result, chained(sizes_for(batch), sizes_for(rows), other.sizes_for(columns))),
            chained(batch, rows, columns)};
  }
};

template <class T, class Device>
void check_label_sizes(std::span<const Value<T, Device>> operands, const Extents* labels) {
  struct Use {
    const Extents* operand = nullptr;
    Index size = 0;
  } firsts[label_count];
  for (const Array& operand : operands) {
    for (int axis = 0; axis < labels->rank; ++axis) {
      Use& first = firsts[(*labels)[axis]];
      if (first.operand == nullptr) first = {&operand.extents, operand.extents[axis]};
      if (first.size == operand.extents[axis]) continue;
      fail<ShapeError>("einsum: '{}' is {} in {}, but {} in {}", label_letters[(*labels)[axis]],
                       first.size, Sizes{*first.operand}, operand.extents[axis],
                       Sizes{operand.extents});
    }
    ++labels;
  }
}

template <class T, class Device>
Value<T, Device> contracted(std::span<const Value<T, Device>> operands, const Extents* labels,
                            const Extents& output) {
  check_label_sizes(operands, labels);
  Labelled<T, Device> total;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    LabelSet needed = set_of(output);
    for (std::size_t later = i + 1; later < operands.size(); ++later) {
      needed |= set_of(labels[later]);
    }
    const auto next =
        Labelled<T, Device>{operands[i], labels[i]}.reduced_to(needed | set_of(total.labels));
    total = i == 0 ? next : total.times(next, needed);
  }
  return total.arranged(output);
}

}  // namespace detail

/// A sum of products in Einstein's notation, as in NumPy: `einsum<"bqd,bkd->bqk">(queries, keys)`.
/// No size of 1 stretches.
template <Equation Text, OneOf<MatMulTypes> T, class S, class Device, class... Ts, class... Shapes,
          class... Devices>
  requires OneOfs<TypeList<Ts...>, T> && (SameDevice<Device, Devices> && ...) &&
           EquationIsWellFormed<Text, S, Shapes...> && OneLabelPerAxis<Text, S, Shapes...> &&
           LabelledDimensionsAgree<Text, S, Shapes...>
auto einsum(const Tensor<T, S, Device>& first, const Tensor<Ts, Shapes, Devices>&... rest) {
  using namespace detail;
  using C = Compute<T>;
  constexpr auto& labels = contraction<Text, S, Shapes...>;
  const Value<C, Device> operands[] = {cast_value<C>(Access::value(first)),
                                       cast_value<C>(Access::value(rest))...};
  return Access::tensor<EinsumShape<Text, S, Shapes...>>(
      cast_value<Canonical<T>>(contracted<C, Device>(operands, labels.inputs, labels.output)));
}

}  // namespace tfdsl
