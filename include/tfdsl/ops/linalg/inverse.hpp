#pragma once

// Inverses and least squares, on the CPU only.

#include <algorithm>
#include <optional>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/linalg/factors.hpp"

namespace tfdsl {
namespace detail {

/// The share of the largest singular value up to which one counts as 0.
template <class T>
double rank_tolerance(const char* op, const Extents& a, std::optional<double> given) {
  if (!given) return static_cast<double>(std::max(rows_of(a), a.back())) * rounding_of<T>;
  if (!is_within(*given, 0, 1)) {
    fail<ValueError>("{}: the tolerance must be in [0, 1], not {}", op, *given);
  }
  return *given;
}

template <class T>
struct PseudoInverse {
  using V = Value<T, Cpu>;
  using M = Matrices<T>;
  static constexpr Keeps keeps{.inputs = 1, .output = true};
  const char* name;
  double tolerance;

  [[nodiscard]] V forward(const V& a) const {
    const auto [u, s, v] = factors_of<Decomposition::svd>(name, V{a.detached()}, 0);
    return chain(v * reciprocals(name, s, share_of_largest(name, s, tolerance)), adjoints(u));
  }

  /// Golub and Pereyra (1973), for a rank that stays as it is. No gap between values divides.
  static void backward(Backward& pass) {
    const M a{V{pass.input(0)}};
    const M p{V{pass.output()}};
    const M g = adjoints(V{pass.gradient()});
    const M left = chain(g, chain(p, adjoints(p)));
    const M right = chain(adjoints(p), chain(p, g));
    pass.give(0, V{left - chain(a, chain(p, left)) + right - chain(right, chain(p, a)) -
                   chain(adjoints(p), chain(adjoints(g), adjoints(p)))});
  }
};

}  // namespace detail

/// A singular matrix, with an exact zero pivot, is a `ValueError`.
template <OneOf<FractionalTypes> T, class S, class Device>
  requires DeviceHasSolvers<Device> && SquareMatrices<S>
auto inverse(const Tensor<T, S, Device>& a) {
  using namespace detail;
  return Access::tensor<Normal<S>>(
      cast_value<T>(inverses("inverse", cast_value<Compute<T>>(Access::value(a)))));
}

/// `solve(a, b)`, from `factor = cholesky(a)`.
template <OneOf<FractionalTypes> T, class A, class Device, class U, class B, class Other>
  requires DeviceHasSolvers<Device> && SameDevice<Device, Other> && SquareMatrices<A> &&
           SameDtype<T, U> && RankAtLeast<B, 1> && InnerDimensionsAgree<A, B> &&
           LeadingDimensionsBroadcast<A, B>
auto cholesky_solve(const Tensor<T, A, Device>& factor, const Tensor<U, B, Other>& b) {
  using namespace detail;
  using Triangular = Solve<Compute<T>, true>;
  constexpr const char* name = "cholesky_solve";
  return solve_with(name, factor, b, [&](const auto& lower, const auto& sides) {
    return run(Triangular{name, false}, adjoint_of(lower),
               run(Triangular{name, true}, lower, sides));
  });
}

/// The pseudo-inverse: [..., M, N] -> [..., N, M]. Singular values up to `tolerance` times the
/// largest count as 0. By default, that is `max(M, N)` times the machine epsilon.
template <OneOf<FractionalTypes> T, class S, class Device>
  requires DeviceHasSolvers<Device> && RankAtLeast<S, 2>
auto pinv(const Tensor<T, S, Device>& a, std::optional<double> tolerance = {}) {
  using namespace detail;
  const PseudoInverse<Precise<T>> op{
      "pinv", rank_tolerance<T>("pinv", Access::value(a).extents, tolerance)};
  return Access::tensor<MatricesTransposed<S>>(cast_value<T>(run(op, precise(a))));
}

/// The shortest `x` of those that bring `matmul(a, x)` nearest to `b`: [..., M, N] and [..., M, K]
/// give [..., N, K]. `b` may be one vector. `tolerance` is as for `pinv`.
template <OneOf<FractionalTypes> T, class A, class Device, class U, class B, class Other>
  requires DeviceHasSolvers<Device> && SameDevice<Device, Other> && SameDtype<T, U> &&
           RankAtLeast<A, 2> && RankAtLeast<B, 1> &&
           InnerDimensionsAgree<detail::MatricesTransposed<A>, B> &&
           LeadingDimensionsBroadcast<A, B>
auto lstsq(const Tensor<T, A, Device>& a, const Tensor<U, B, Other>& b,
           std::optional<double> tolerance = {}) {
  using namespace detail;
  constexpr const char* name = "lstsq";
  const Extents& sizes = Access::value(a).extents;
  if (rows_of(sizes) != depth_of(Access::value(b).extents)) {
    fail<ShapeError>("{}: the numbers of rows differ: {} and {}", name, Sizes{sizes},
                     Sizes{Access::value(b).extents});
  }
  const PseudoInverse<Precise<T>> op{name, rank_tolerance<T>(name, sizes, tolerance)};
  return cast<T>(tfdsl::matmul(Access::tensor<MatricesTransposed<A>>(run(op, precise(a))),
                               cast<Precise<T>>(b)));
}

/// The `std::int64_t` number of singular values that `pinv` does not count as 0. It is 0 for a
/// matrix that is not finite.
template <OneOf<FractionalTypes> T, class S, class Device>
  requires DeviceHasSolvers<Device> && RankAtLeast<S, 2>
auto matrix_rank(const Tensor<T, S, Device>& a, std::optional<double> tolerance = {}) {
  using namespace detail;
  constexpr const char* name = "matrix_rank";
  const double share = rank_tolerance<T>(name, Access::value(a).extents, tolerance);
  const auto s = converted<double>(
      factors_of<Decomposition::svd>(name, converted<Precise<T>>(Access::value(a)), 0).values);
  const auto counted = mapped<formula::Less>(name, share_of_largest(name, s, share), s);
  return Access::tensor<WithMatrixAs<S>>(
      summed(converted<Index>(counted), axis_bit(S::rank - 1), leading(s.extents)));
}

}  // namespace tfdsl
