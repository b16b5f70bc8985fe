#pragma once

// Parts of the matrices in the last two axes. Diagonal 0 is the main one, and 1 the next above it.

#include <algorithm>

#include "tfdsl/core/elementwise/formula_op.hpp"
#include "tfdsl/core/tape/view.hpp"
#include "tfdsl/core/tensor.hpp"

namespace tfdsl {
namespace detail {

/// Zero but for the diagonals from `low` to `high`.
template <class T, class Device>
Value<T, Device> banded(const char* op, const Value<T, Device>& x, Index low, Index high) {
  using Indices = Value<Index, Device>;
  if (x.extents.count() == 0) return x;
  const auto is_inside = [](auto row, auto column, auto from, auto to) {
    return from <= column - row && column - row <= to;
  };
  const auto band = map_values<Index, Device>(
      op, is_inside, Indices::counting(op, extents_of(x.extents[x.extents.rank - 2], 1)),
      Indices::counting(op, extents_of(x.extents.back())), formula::Number<Index>{low},
      formula::Number<Index>{high});
  return masked(op, band, x);
}

template <class T, class Device>
Value<T, Device> triangle_of(const char* op, const Value<T, Device>& x, bool is_lower,
                             Index diagonal = 0) {
  return banded(op, x, is_lower ? lowest<Index> : diagonal, is_lower ? diagonal : highest<Index>);
}

constexpr Index diagonal_length(Index rows, Index columns, Index diagonal) {
  return std::max<Index>(
      std::min(rows + std::min<Index>(diagonal, 0), columns - std::max<Index>(diagonal, 0)), 0);
}

inline Layout diagonal_layout(const Extents& whole, Index diagonal = 0) {
  const int rows = whole.rank - 2;
  const Index length = diagonal_length(whole[rows], whole.back(), diagonal);
  const Index first = diagonal < 0 ? -diagonal * whole.back() : diagonal;
  return {whole.part(0, rows + 1).with(rows, length),
          row_major(whole).strides.part(0, rows + 1).with(rows, whole.back() + 1),
          length > 0 ? first : 0};
}

template <class T, class Device>
Value<T, Device> diagonal_of(const char* op, const Value<T, Device>& x, Index diagonal = 0) {
  return extracted(op, x, diagonal_layout(x.extents, diagonal));
}

}  // namespace detail

/// Zero above `diagonal`. A causal mask is `tril(ones<bool, Shape<time, time>>(n, n))`.
template <TensorType T, class S, class Device>
  requires RankAtLeast<S, 2>
auto tril(const Tensor<T, S, Device>& x, Index diagonal = 0) {
  return detail::Access::tensor<detail::Normal<S>>(
      detail::triangle_of("tril", detail::Access::value(x), true, diagonal));
}

/// Zero below `diagonal`.
template <TensorType T, class S, class Device>
  requires RankAtLeast<S, 2>
auto triu(const Tensor<T, S, Device>& x, Index diagonal = 0) {
  return detail::Access::tensor<detail::Normal<S>>(
      detail::triangle_of("triu", detail::Access::value(x), false, diagonal));
}

}  // namespace tfdsl
