#pragma once

// What the decompositions and their gradients are written in. They are computed in double, whatever
// the dtype.

#include <algorithm>
#include <complex>
#include <limits>
#include <type_traits>

#include "tfdsl/core/tape/composite.hpp"
#include "tfdsl/ops/extra_creation.hpp"
#include "tfdsl/ops/linalg.hpp"
#include "tfdsl/ops/math.hpp"

namespace tfdsl::detail {

template <class T>
using Precise = std::conditional_t<is_complex<T>, std::complex<double>, double>;

/// The dtype of the magnitudes of `T`.
template <class T>
using Magnitude = std::conditional_t<is_complex<T>, Real<T>, T>;

/// The relative size of the rounding errors in a matrix of the dtype `T`.
template <class T>
inline constexpr double rounding_of = std::numeric_limits<Real<T>>::epsilon();

template <class T, class S>
Value<Precise<T>, Cpu> precise(const Tensor<T, S>& a) {
  return cast_value<Precise<T>>(Access::value(a));
}

/// Batches of matrices, whose operators are elementwise.
template <class T>
using Matrices = Recorded<T, Cpu>;

template <class T, class... Rest>
Matrices<T> chain(const Value<T, Cpu>& a, const Value<T, Cpu>& b, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return {product(a, b)};
  } else {
    return chain(product(a, b), rest...);
  }
}

template <class T>
Matrices<T> adjoints(const Value<T, Cpu>& a) {
  return {adjoint_of(a)};
}

constexpr Index rows_of(const Extents& a) { return a[a.rank - 2]; }

/// `count` rows of each matrix, from `first`.
template <class T>
Matrices<T> some_rows(const char* op, const Value<T, Cpu>& a, Index first, Index count) {
  return {sliced(op, a, a.extents.rank - 2, first, count)};
}

/// [..., 1, K] -> [..., K].
template <class T>
Value<T, Cpu> only_row(const Value<T, Cpu>& a) {
  return reshaped(a, a.extents.splice(a.extents.rank - 2, a.extents.rank - 1, {}));
}

/// [...] -> [..., 1, 1], by which each matrix can be scaled.
template <class T>
Matrices<T> one_per_matrix(const Value<T, Cpu>& x) {
  return {reshaped(x, x.extents.splice(x.extents.rank, x.extents.rank, extents_of(1, 1)))};
}

template <class T>
Value<double, Cpu> magnitudes(const char* op, const Value<T, Cpu>& x) {
  return cast_value<double>(mapped<ForComplex<T, formula::Modulus, formula::Abs>>(op, x));
}

/// The largest magnitude in each matrix, times `share`: a constant of [..., 1, 1].
template <class T>
Value<double, Cpu> share_of_largest(const char* op, const Value<T, Cpu>& a, double share) {
  const Axes both = all_axes(a.extents.rank) & ~all_axes(a.extents.rank - 2);
  const auto sizes = magnitudes(op, Value<T, Cpu>{a.detached()});
  return mapped<formula::Multiply>(
      op, fold<formula::Maximum>(sizes, both, 0, a.extents.reduced(both, true)),
      formula::number(share));
}

inline bool is_any_true(const Value<bool, Cpu>& flags) {
  const Index count = flags.extents.count();
  const bool* const first = flags.inspected(0, count);
  return std::count(first, first + count, true) > 0;
}

/// That of a matrix that is not finite is NaN.
template <class T>
Matrices<T> inverses(const char* op, const Value<T, Cpu>& a) {
  check_square(op, a.extents);
  const auto unit = identities<T, Cpu>(op, a.extents);
  const auto is_finite = mapped<formula::IsFinite>(op, share_of_largest(op, a, 1));
  const auto safe = selected(op, is_finite, a, unit);
  return {masked(op, is_finite, run(Solve<T, false>{op}, safe, unit), T{quiet_nan<Real<T>>})};
}

/// `1 / x` for real values, and 0 where `x` is no larger than `noise`.
template <class T>
Matrices<T> reciprocals(const char* op, const Value<T, Cpu>& x, const Value<double, Cpu>& noise) {
  const auto rule = [](auto each, auto least) {
    using namespace formula;
    return select(call<Abs>(each) <= least, zero, one / each);
  };
  return {cast_value<T>(map_values<double, Cpu>(op, rule, cast_value<double>(x), noise))};
}

/// The code of the lesser of the last two dimensions.
constexpr Index lesser_code(const Extents& dims) {
  const Index rows = rows_of(dims);
  if (is_static_code(rows) && is_static_code(dims.back())) return std::min(rows, dims.back());
  return rows == dims.back() ? rows : dynamic_code;
}

/// `S` with dimensions of these codes in place of its last two.
template <class S, Index... Codes>
using WithMatrixAs = Decode<codes<S>.splice(S::rank - 2, S::rank, extents_of(Codes...)), S>;

}  // namespace tfdsl::detail
