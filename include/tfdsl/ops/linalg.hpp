#pragma once

// Factorisations and linear systems of the matrices in the last two axes, on the CPU only. A matrix
// that does not allow the op is a `ValueError`; NaN passes through. float16 and bfloat16 are solved
// in float.

#include "tfdsl/backend/cpu_solvers.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/matmul.hpp"
#include "tfdsl/ops/reduce.hpp"
#include "tfdsl/ops/transpose.hpp"
#include "tfdsl/ops/triangle.hpp"

namespace tfdsl {

/// Which triangle of a matrix `triangular_solve` reads.
enum class Triangle {
  lower,  ///< The diagonal and what is below it.
  upper,  ///< The diagonal and what is above it.
};

namespace detail {

inline void check_square(const char* op, const Extents& a) {
  if (a[a.rank - 2] != a.back()) fail<ShapeError>("{}: {} is not square", op, Sizes{a});
}

/// Runs `solver` on matrices and right-hand sides of the same leading sizes.
template <class T, class Solver>
Value<T, Cpu> solved_by(const char* op, const char* flaw, const Value<T, Cpu>& a,
                        const Value<T, Cpu>& b, Solver solver) {
  auto result = Value<T, Cpu>::make(op, b.extents);
  const Systems<T> job{a.data(),          b.data(),
                       result.writable(), leading(a.extents).count(),
                       a.extents.back(),  b.extents.back()};
  if (const Index failed = solver(job); failed < job.batch) {
    fail<ValueError>("{}: matrix {} of {} is {}", op, failed, Sizes{a.extents}, flaw);
  }
  return result;
}

template <class T, bool IsTriangular>
struct Solve {
  using V = Value<T, Cpu>;
  static constexpr Keeps keeps{.inputs = 1, .output = true};
  const char* name;
  bool is_lower = false;

  [[nodiscard]] V forward(const V& a, const V& b) const {
    return solved_by(name, "singular", a, b, [&](const Systems<T>& job) {
      if constexpr (IsTriangular) {
        return solve_triangular(V::on, job, is_lower);
      } else {
        return solve_general(V::on, job);
      }
    });
  }

  static bool to_batch(Batch& batch) { return batch.stretch(); }

  void backward(Backward& pass) const {
    const V for_b = run(Solve{name, !is_lower}, adjoint_of(V{pass.input(0)}), V{pass.gradient()});
    if (pass.wants(1)) pass.give(1, for_b);
    if (!pass.wants(0)) return;
    const V for_a = mapped<formula::Negate>(name, product(for_b, adjoint_of(V{pass.output()})));
    pass.give(0, IsTriangular ? triangle_of(name, for_a, is_lower) : for_a);
  }
};

template <class T>
struct Cholesky {
  using V = Value<T, Cpu>;
  static constexpr Keeps keeps{.output = true};
  const char* name;

  [[nodiscard]] V forward(const V& a) const {
    check_square(name, a.extents);
    return solved_by(name, "not positive definite", a, a,
                     [](const Systems<T>& job) { return factor_cholesky(V::on, job); });
  }

  static bool to_batch(Batch& batch) { return batch.stretch(); }

  /// Murray (2016): the Hermitian part of `inverse(L)' * P * inverse(L)`, where `P` is the lower
  /// triangle of `L' * gradient` with half its diagonal.
  void backward(Backward& pass) const {
    const auto middle = [](auto a, auto b) { return formula::number(0.5) * (a + b); };
    const Solve<T, true> by_upper{.name = name, .is_lower = false};
    const V upper = adjoint_of(V{pass.output()});
    const V whole = product(upper, V{pass.gradient()});
    const V p = map_values<T, Cpu>(name, middle, triangle_of(name, whole, true),
                                   triangle_of(name, whole, true, -1));
    const V s = run(by_upper, upper, adjoint_of(run(by_upper, upper, p)));
    pass.give(0, map_values<T, Cpu>(name, middle, s, adjoint_of(s)));
  }
};

template <class T>
Value<Real<T>, Cpu> log_determinant(const Value<T, Cpu>& a) {
  constexpr const char* name = "logdet";
  const auto roots = cast_value<Real<T>>(diagonal_of(name, run(Cholesky<T>{name}, a)));
  const auto twice_log = [](auto root) {
    return formula::number(2) * formula::call<formula::Log>(root);
  };
  return summed(map_values<Real<T>, Cpu>(name, twice_log, roots), axis_bit(roots.extents.rank - 1),
                leading(a.extents));
}

/// `solver(matrices, sides)` is given matrices of the same leading sizes, in the compute type.
template <class T, class A, class B, class Solver>
auto solve_with(const char* op, const Tensor<T, A>& a, const Tensor<T, B>& b,
                const Solver& solver) {
  using V = Value<Compute<T>, Cpu>;
  check_square(op, Access::value(a).extents);
  check_inner_sizes(op, Access::value(a).extents, Access::value(b).extents);
  const auto paired = [&](const V& left, const V& right) {
    const auto [matrices, sides] =
        paired_batches(op, left, stretchable_axes(codes<A>), right, stretchable_axes(codes<B>));
    return solver(matrices, sides);
  };
  return Access::tensor<Decode<matmul_codes(codes<A>, codes<B, A>), A, B>>(
      cast_value<T>(on_rows_and_columns(cast_value<Compute<T>>(Access::value(a)),
                                        cast_value<Compute<T>>(Access::value(b)), paired)));
}

template <class S>
inline constexpr bool is_square = S::rank >= 2 && can_match(codes<S>[S::rank - 2], codes<S>.back());

}  // namespace detail

/// The last two dimensions agree.
template <class S>
concept SquareMatrices = detail::is_square<S>;

/// `Device` can run factorizations and solvers, which only `Cpu` can.
template <class Device>
concept DeviceHasSolvers = std::is_same_v<Device, Cpu>;

/// The lower triangular `L` with `L * adjoint(L) = a`. It reads only the lower triangle of `a`, and
/// takes `a` for Hermitian, so the gradient is Hermitian too.
template <OneOf<FractionalTypes> T, class S, class Device>
  requires DeviceHasSolvers<Device> && SquareMatrices<S>
auto cholesky(const Tensor<T, S, Device>& a) {
  using namespace detail;
  return Access::tensor<Normal<S>>(cast_value<T>(
      run(Cholesky<Compute<T>>{"cholesky"}, cast_value<Compute<T>>(Access::value(a)))));
}

/// The real logarithm of the determinant of a Hermitian positive definite matrix, by `cholesky`.
template <OneOf<FractionalTypes> T, class S, class Device>
  requires DeviceHasSolvers<Device> && SquareMatrices<S>
auto logdet(const Tensor<T, S, Device>& a) {
  using namespace detail;
  return Access::tensor<Splice<S, S::rank - 2, S::rank, Shape<>>>(
      cast_value<std::conditional_t<is_complex<T>, Real<T>, T>>(
          log_determinant(cast_value<Compute<T>>(Access::value(a)))));
}

/// The `x` with `matmul(a, x) = b`, by LU with partial pivoting. Leading dimensions broadcast, and
/// `b` may be one vector.
template <OneOf<FractionalTypes> T, class A, class Device, class U, class B, class Other>
  requires DeviceHasSolvers<Device> && SameDevice<Device, Other> && SquareMatrices<A> &&
           SameDtype<T, U> && RankAtLeast<B, 1> && InnerDimensionsAgree<A, B> &&
           LeadingDimensionsBroadcast<A, B>
auto solve(const Tensor<T, A, Device>& a, const Tensor<U, B, Other>& b) {
  const detail::Solve<detail::Compute<T>, false> op{"solve"};
  return detail::solve_with(op.name, a, b, [&](const auto&... both) { return run(op, both...); });
}

/// As `solve`, and reads only one triangle of `a`.
template <OneOf<FractionalTypes> T, class A, class Device, class U, class B, class Other>
  requires DeviceHasSolvers<Device> && SameDevice<Device, Other> && SquareMatrices<A> &&
           SameDtype<T, U> && RankAtLeast<B, 1> && InnerDimensionsAgree<A, B> &&
           LeadingDimensionsBroadcast<A, B>
auto triangular_solve(const Tensor<T, A, Device>& a, const Tensor<U, B, Other>& b,
                      Triangle triangle = Triangle::lower) {
  const detail::Solve<detail::Compute<T>, true> op{"triangular_solve", triangle == Triangle::lower};
  return detail::solve_with(op.name, a, b, [&](const auto&... both) { return run(op, both...); });
}

}  // namespace tfdsl
