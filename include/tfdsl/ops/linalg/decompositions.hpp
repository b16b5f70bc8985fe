#pragma once

// Decompositions of the matrices in the last two axes, on the CPU only. Of [..., M, N], `K` is the
// lesser of `M` and `N`. A matrix with NaN or an infinity gives factors of NaN.

#include "tfdsl/core/reflection.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/linalg/factors.hpp"

namespace tfdsl {

/// The result of `qr(a)`: the reduced factors with `matmul(q, r) = a`. For an `a` of [..., M, N],
/// `K` is the smaller of `M` and `N`.
template <TypedTensor Q, TypedTensor R>
struct Qr {
  /// [..., M, K], with orthonormal columns.
  Q q;
  /// [..., K, N]: upper triangular, with a real diagonal that is not negative.
  R r;
  TFDSL_FIELDS(Qr, q, r);
};

/// The result of `eigh(a)`: the eigenvalues and eigenvectors of a Hermitian matrix.
template <TypedTensor Values, TypedTensor Vectors>
struct Eigh {
  /// [..., N]: real, and ascending.
  Values values;
  /// [..., N, N], with a vector in each column.
  Vectors vectors;
  TFDSL_FIELDS(Eigh, values, vectors);
};

/// The result of `svd(a)`: the reduced factors with `u diagonal(s) vt = a`. For an `a` of
/// [..., M, N], `K` is the smaller of `M` and `N`.
template <TypedTensor U, TypedTensor S, TypedTensor Vt>
struct Svd {
  /// [..., M, K].
  U u;
  /// [..., K]: real, and descending.
  S s;
  /// [..., K, N].
  Vt vt;
  TFDSL_FIELDS(Svd, u, s, vt);
};

namespace detail {

/// The factors of a `Tensor<T, S>`, as tensors.
template <Decomposition Kind, class T, class S>
struct TypedFactors {
  static constexpr Index count = Kind == Decomposition::eigh
                                     ? best_known(code_at<S, -2>, code_at<S, -1>)
                                     : lesser_code(codes<S>);
  using Left = Tensor<T, WithMatrixAs<S, code_at<S, -2>, count>>;
  using Values = Tensor<Magnitude<T>, WithMatrixAs<S, count>>;
  using Right = Tensor<T, WithMatrixAs<S, count, code_at<S, -1>>>;

  Factors<Precise<T>> all;

  TypedFactors(const char* op, const Tensor<T, S>& a)
      : all(factors_of<Kind>(op, precise(a), rounding_of<T>)) {}

  [[nodiscard]] Left left() const { return as<Left>(all.left); }
  [[nodiscard]] Values values() const { return as<Values>(only_row(all.values)); }
  [[nodiscard]] Right right() const { return as<Right>(adjoint_of(all.right)); }

 private:
  template <class X>
  static X as(const Value<Precise<T>, Cpu>& x) {
    return Access::tensor<typename X::shape_type>(cast_value<typename X::value_type>(x));
  }
};

}  // namespace detail

/// `{q, r}` with `matmul(q, r) = a`.
template <OneOf<FractionalTypes> T, class S, class Device>
  requires DeviceHasSolvers<Device> && RankAtLeast<S, 2>
auto qr(const Tensor<T, S, Device>& a) {
  using Parts = detail::TypedFactors<detail::Decomposition::qr, T, S>;
  const Parts parts("qr", a);
  return Qr<typename Parts::Left, typename Parts::Right>{parts.left(), parts.right()};
}

/// `{values, vectors}` of a Hermitian matrix. As `cholesky`, it reads only the lower triangle, and
/// its gradient is Hermitian. The sign or phase of each vector is arbitrary.
template <OneOf<FractionalTypes> T, class S, class Device>
  requires DeviceHasSolvers<Device> && SquareMatrices<S>
auto eigh(const Tensor<T, S, Device>& a) {
  using Parts = detail::TypedFactors<detail::Decomposition::eigh, T, S>;
  const Parts parts("eigh", a);
  return Eigh<typename Parts::Values, typename Parts::Left>{parts.values(), parts.left()};
}

/// `{u, s, vt}` with `u diagonal(s) vt = a`. The sign or phase of each pair of vectors is
/// arbitrary.
template <OneOf<FractionalTypes> T, class S, class Device>
  requires DeviceHasSolvers<Device> && RankAtLeast<S, 2>
auto svd(const Tensor<T, S, Device>& a) {
  using Parts = detail::TypedFactors<detail::Decomposition::svd, T, S>;
  const Parts parts("svd", a);
  return Svd<typename Parts::Left, typename Parts::Values, typename Parts::Right>{
      parts.left(), parts.values(), parts.right()};
}

}  // namespace tfdsl
