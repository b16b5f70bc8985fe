#pragma once

// Lengths of vectors and matrices. A complex tensor gives a real one, and the gradient at 0 is 0.

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/linalg/decompositions.hpp"
#include "tfdsl/ops/vector_norm.hpp"

namespace tfdsl {

/// Which norm `matrix_norm` computes.
enum class MatrixNorm {
  /// The square root of the sum of the squared magnitudes.
  frobenius,
  /// The largest singular value, on the CPU only.
  spectral,
  /// The sum of the singular values, on the CPU only.
  nuclear,
  /// The largest sum of the magnitudes in a column.
  one,
  /// The largest sum of the magnitudes in a row.
  infinity,
};

/// Over the axes, or over all elements: `sum(abs(x)^order)^(1 / order)`. An infinite order gives
/// the largest magnitude, or if it is negative the least. Order 0 counts the elements that are not
/// 0.
template <int... Axis, OneOf<FractionalTypes> T, class S, class Device, bool Keep = false>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto norm(const Tensor<T, S, Device>& x, double order, KeepDims<Keep> /*keep*/ = {}) {
  using namespace detail;
  constexpr Axes axes = axes_of<S, Axis...>;
  const auto& value = Access::value(x);
  const auto sizes = [&] {
    if constexpr (is_complex<T>)
      return cast_value<Real<T>>(mapped<formula::Modulus>("norm", value));
    if constexpr (!is_complex<T>) return cast_value<Real<T>>(value);
  }();
  return Access::tensor<Decode<codes<S>.reduced(axes, Keep), S>>(cast_value<Magnitude<T>>(
      reshaped(vector_norms("norm", sizes, axes, order), value.extents.reduced(axes, Keep))));
}

/// The Euclidean length, without overflow. That of a whole matrix is its Frobenius norm.
template <int... Axis, OneOf<FractionalTypes> T, class S, class Device, bool Keep = false>
  requires AxesInRange<S, Axis...> && NoAxisRepeated<S, Axis...>
auto norm(const Tensor<T, S, Device>& x, KeepDims<Keep> keep = {}) {
  return tfdsl::norm<Axis...>(x, 2.0, keep);
}

/// The norm of each matrix: [..., M, N] gives [...].
template <MatrixNorm Kind = MatrixNorm::frobenius, OneOf<FractionalTypes> T, class S, class Device>
  requires RankAtLeast<S, 2> && (DeviceHasSolvers<Device> ||
                                 (Kind != MatrixNorm::spectral && Kind != MatrixNorm::nuclear))
auto matrix_norm(const Tensor<T, S, Device>& a) {
  using enum MatrixNorm;
  if constexpr (Kind == frobenius) {
    return tfdsl::norm<-2, -1>(a);
  } else if constexpr (Kind == one || Kind == infinity) {
    return tfdsl::norm<-1>(tfdsl::norm<(Kind == one ? -2 : -1)>(a, 1), detail::highest<double>);
  } else {
    return tfdsl::norm<-1>(tfdsl::svd(a).s, Kind == nuclear ? 1 : detail::highest<double>);
  }
}

}  // namespace tfdsl
