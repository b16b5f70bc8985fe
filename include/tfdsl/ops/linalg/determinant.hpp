#pragma once

// Determinants, by LU with partial pivoting, on the CPU only.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tfdsl/core/reflection.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/linalg/factors.hpp"
#include "tfdsl/ops/vector_norm.hpp"

namespace tfdsl {

/// The determinant is `sign * exp(log_abs)`. For a singular matrix, they are 0 and -inf.
template <TypedTensor Sign, TypedTensor LogAbs>
struct Slogdet {
  /// The determinant divided by its magnitude: 1 or -1 for a real matrix, and 0 for a singular one.
  Sign sign;
  /// The natural logarithm of the determinant's magnitude; -inf for a singular matrix.
  LogAbs log_abs;
  TFDSL_FIELDS(Slogdet, sign, log_abs);
};

namespace detail {

/// [..., N], whose product is the determinant.
template <class T>
Value<T, Cpu> pivots_of(const char* op, const Value<T, Cpu>& a) {
  check_square(op, a.extents);
  auto pivots = Value<T, Cpu>::make(op, a.extents.part(0, a.extents.rank - 1));
  find_pivots(a.on, Systems<T>{a.data(), a.data(), pivots.writable(), leading(a.extents).count(),
                               a.extents.back(), 1});
  return pivots;
}

template <class Function, class T>
Value<T, Cpu> fold_last_axis(const Value<T, Cpu>& x, T identity) {
  const int last = x.extents.rank - 1;
  return fold<Function>(x, axis_bit(last), identity, x.extents.part(0, last));
}

template <class T>
struct Determinant {
  using V = Value<T, Cpu>;
  using M = Matrices<T>;
  static constexpr const char* name = "det";
  static constexpr Keeps keeps{.inputs = 1};

  static V forward(const V& a) {
    return fold_last_axis<formula::Multiply>(pivots_of(name, a), T{1});
  }

  static bool to_batch(Batch& batch) { return batch.stretch(); }

  static void backward(Backward& pass) {
    const M given{V{pass.input(0)}};
    const int last = given.extents.rank - 1;
    // A row of zeros makes the cofactors of the others 0, but not their slopes.
    const double of_zeros = pass.is_recorded() ? 0 : -1000;
    const Exponents rows = exponents_along(given, last, of_zeros);
    const M balanced = given / powers_of_two(rows);
    const Exponents columns = exponents_along(balanced, last - 1, of_zeros);
    const M a = balanced / powers_of_two(columns);
    const Extents each = rows.extents.with(last - 1, 1);
    const Exponents total =
        Exponents{sum_to<double, Cpu>(rows, each)} + Exponents{sum_to<double, Cpu>(columns, each)};
    // The rounding errors of the two factors of `cofactors` cancel, but not those of their slopes.
    const M own = adjoints(is_nearly_singular(a, pass.is_recorded() ? 1e-6 : 0) ? interpolated(a)
                                                                                : cofactors(a));
    const M slope = (own * powers_of_two(total - rows - columns)).unless_zero(own);
    const M gradient = one_per_matrix(V{pass.gradient()});
    pass.give(0, V{(gradient * slope).unless_zero(gradient)});
  }

 private:
  using Exponents = Matrices<double>;

  /// Of the powers of 2 that bring very long or short rows, or columns, to a length near 1. Beside
  /// a far longer one, a row would pass for rounding.
  static Exponents exponents_along(const V& a, int axis, double of_zeros) {
    const auto exponent = [](auto length, auto least) {
      using namespace formula;
      const auto e = call<Ceil>(call<Log>(length) * number(std::numbers::log2e));
      const auto own = select(call<IsFinite>(e) && number(8) < call<Abs>(e),
                              call<Minimum>(e, number(1023)), zero);
      return select(equal(length, zero), least, own);
    };
    const auto lengths = vector_norms(name, magnitudes(name, V{a.detached()}), axis_bit(axis), 2);
    return {map_untaped<double, Cpu>(name, exponent, lengths, formula::number(of_zeros))};
  }

  static M powers_of_two(const Exponents& exponents) {
    return {converted<T>(Exponents::number(2).template call<formula::Pow>(name, exponents))};
  }

  /// Their transpose, for a regular matrix.
  static M cofactors(const V& a) {
    return one_per_matrix(run(Determinant{}, a)) * inverses(name, a);
  }

  static bool is_nearly_singular(const V& a, double share) {
    const auto sizes = magnitudes(name, pivots_of(name, a));
    const auto noise = mapped<formula::Multiply>(name, fold_last_axis<formula::Maximum>(sizes, 0.0),
                                                 formula::number(share));
    const auto least = fold_last_axis<formula::Minimum>(sizes, highest<double>);
    return is_any_true(mapped<formula::LessEqual>(name, least, noise));
  }

  /// For a constant `E` of rank `k`, the cofactors of `a + t E` and all their derivatives are
  /// polynomials of degree `k` in `t`. This `E` fills the null space of `a`, and the polynomials
  /// are read at 0 from Chebyshev's nodes, where the matrices are regular.
  static M interpolated(const M& a) {
    const Index size = a.extents.back();
    const auto parts = factors_of<Decomposition::svd>(name, V{a.detached()}, 0);
    const auto values = converted<double>(parts.values);
    const V weights = V::filled(name, values.extents, {});
    Index degree = 1;
    for (Index first = 0; first < values.extents.count(); first += size) {
      const double* const s = values.inspected(first, size);
      const double noise = s[0] * static_cast<double>(size) * rounding_of<T>;
      const Index rank = std::count_if(s, s + size - 1, [&](double each) { return each > noise; });
      std::fill(weights.writable() + first + rank, weights.writable() + first + size,
                s[0] > 0 ? 4 * s[std::max<Index>(rank - 1, 0)] : 1);
      degree = std::max(degree, size - rank);
    }
    const M filler = chain(parts.left * M{weights}, adjoints(parts.right));
    const Index nodes = round_up(degree + 1, 2);
    M total = M::number(0);
    double all_shares = 0;
    for (Index j = 0; j < nodes; ++j) {
      const double angle =
          std::numbers::pi * (static_cast<double>(j) + 0.5) / static_cast<double>(nodes);
      const double share = (j % 2 == 0 ? 1 : -1) * std::tan(angle);
      total = total + M::number(share) * cofactors(a + M::number(std::cos(angle)) * filler);
      all_shares += share;
    }
    return total / M::number(all_shares);
  }
};

/// `log(abs(det(a)))`, or for complex matrices `log(det(a))`.
template <class T>
struct LogDeterminant {
  using V = Value<T, Cpu>;
  static constexpr const char* name = "slogdet";
  static constexpr Keeps keeps{.inputs = 1};
  V pivots;

  [[nodiscard]] V forward(const V& /*a*/) const {
    const auto sizes = mapped<ForComplex<T, formula::Itself, formula::Abs>>(name, pivots);
    return fold_last_axis<formula::Add>(mapped<formula::Log>(name, sizes), T{});
  }

  /// A singular matrix has no gradient, and is given 0.
  void backward(Backward& pass) const {
    const V a{pass.input(0)};
    const auto least = fold_last_axis<formula::Minimum>(magnitudes(name, pivots), 1.0);
    const auto is_regular =
        mapped<formula::NotEqual>(name, one_per_matrix(least), formula::number(0));
    const V regular = selected(name, is_regular, a, identities<T, Cpu>(name, a.extents));
    const Matrices<T> gradient{masked(name, is_regular, one_per_matrix(V{pass.gradient()}))};
    pass.give(0, V{(gradient * adjoints(inverses(name, regular))).unless_zero(gradient)});
  }
};

}  // namespace detail

/// [..., N, N] -> [...]. Its derivatives are the true ones at singular matrices too.
template <OneOf<FractionalTypes> T, class S, class Device>
  requires DeviceHasSolvers<Device> && SquareMatrices<S>
auto det(const Tensor<T, S, Device>& a) {
  using namespace detail;
  return Access::tensor<WithMatrixAs<S>>(cast_value<T>(run(Determinant<Precise<T>>{}, precise(a))));
}

/// `{sign, log_abs}`, which do not overflow where `det` would.
template <OneOf<FractionalTypes> T, class S, class Device>
  requires DeviceHasSolvers<Device> && SquareMatrices<S>
auto slogdet(const Tensor<T, S, Device>& a) {
  using namespace detail;
  using P = Precise<T>;
  using Each = WithMatrixAs<S>;
  const auto matrices = precise(a);
  const LogDeterminant<P> op{pivots_of("slogdet", matrices)};
  const auto logarithm = run(op, matrices);
  auto sign = fold_last_axis<formula::Multiply>(
      mapped<ForComplex<P, formula::Direction, formula::Sign>>(op.name, op.pivots), P{1});
  if constexpr (is_complex<T>) {
    // The factor is 1, and carries the gradient of the phase.
    const auto turned = [](auto constant, auto own, auto fixed) {
      using namespace formula;
      return constant *
             call<Exp>(call<FromParts>(zero, call<ImaginaryOf>(own) - call<ImaginaryOf>(fixed)));
    };
    sign =
        map_values<P, Cpu>(op.name, turned, sign, logarithm, Value<P, Cpu>{logarithm.detached()});
  }
  return Slogdet<Tensor<T, Each>, Tensor<Magnitude<T>, Each>>{
      Access::tensor<Each>(cast_value<T>(sign)),
      Access::tensor<Each>(cast_value<Magnitude<T>>(logarithm))};
}

}  // namespace tfdsl
