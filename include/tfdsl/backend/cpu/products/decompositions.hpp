#pragma once

// QR, eigenvalues and singular values, on Eigen.

#include <algorithm>
#include <cmath>
#include <complex>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/common/eigen.hpp"
#include "tfdsl/types/non_finite.hpp"

// These must follow common/eigen.hpp.
#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <Eigen/SVD>

namespace tfdsl::detail {
namespace cpu {

/// In Eigen's own order, since every other type of matrix would compile its kernels again.
template <class T>
struct Decompositions {
  using Dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  using Reals = Eigen::Matrix<typename Eigen::NumTraits<T>::Real, Eigen::Dynamic, 1>;

  /// `a = left * diagonal(values) * adjoint(right)`.
  struct Parts {
    Dense left;
    Reals values;
    Dense right;
  };

  /// `right` is the adjoint of `R`, whose diagonal is real and not negative.
  static Parts qr(const Dense& a) {
    const Index count = std::min(a.rows(), a.cols());
    const Eigen::HouseholderQR<Dense> factors(a);
    Parts parts{factors.householderQ() * Dense::Identity(a.rows(), count), Reals::Ones(count),
                Dense::Zero(a.cols(), count)};
    for (Index k = 0; k < count; ++k) {
      const double sign = std::real(factors.matrixQR()(k, k)) < 0 ? -1 : 1;
      parts.left.col(k) *= sign;
      for (Index i = k; i < a.cols(); ++i) {
        parts.right(i, k) = sign * Eigen::numext::conj(factors.matrixQR()(k, i));
      }
    }
    return parts;
  }

  /// It has no `right`, and no values if the iteration did not converge.
  static Parts eigh(const Dense& a) {
    const Eigen::SelfAdjointEigenSolver<Dense> solver(a);
    if (solver.info() != Eigen::Success) return {};
    return {solver.eigenvectors(), solver.eigenvalues(), {}};
  }

  /// Jacobi's rotations are accurate, and slow unless the matrix is nearly diagonal. The
  /// eigenvectors of `adjoint(a) * a` and a QR step make it so, and lose nothing: they are unitary.
  static Parts svd(const Dense& a) {
    if (a.rows() < a.cols()) {
      Parts parts = svd(a.adjoint());
      parts.left.swap(parts.right);
      return parts;
    }
    const Parts guess = eigh(times(a.adjoint(), a));
    if (guess.values.size() == 0) return {};
    const Dense turn = guess.left.rowwise().reverse();
    const Parts reduced = qr(times(a, turn));
    const Eigen::JacobiSVD<Dense, Eigen::NoQRPreconditioner> rest(
        reduced.right, Eigen::ComputeFullU | Eigen::ComputeFullV);
    return {times(reduced.left, rest.matrixV()), rest.singularValues(),
            times(turn, rest.matrixU())};
  }

  /// Whether it converged.
  static bool run(const Factoring<T>& job, const T* matrix, T* output) {
    const Index count = std::min(job.rows, job.columns);
    Dense a = Eigen::Map<const Dense>(matrix, job.columns, job.rows).transpose();
    if (job.kind == Decomposition::eigh)
      a.template triangularView<Eigen::StrictlyUpper>().setZero();
    double largest = 0;
    for (const T& x : a.reshaped()) {
      if (!holds_finite(std::real(x)) || !holds_finite(std::imag(x))) {
        std::fill_n(output, job.packed_rows() * count, quiet_nan<double>);
        return true;
      }
      largest = std::max({largest, std::abs(std::real(x)), std::abs(std::imag(x))});
    }
    // A power of 2 keeps the squares within range, and changes no digit.
    const double scale = largest > 0 ? std::ldexp(1.0, std::max(std::ilogb(largest), -1022)) : 1;
    a *= 1 / scale;
    Parts parts = job.kind == Decomposition::qr     ? qr(a)
                  : job.kind == Decomposition::eigh ? eigh(a)
                                                    : svd(a);
    if (parts.values.size() == 0) return false;
    const auto write = [&](const Dense& rows, double factor) {
      Eigen::Map<Dense>(output, count, rows.rows()) = factor * rows.transpose();
      output += rows.size();
    };
    write(parts.left, 1);
    const bool is_qr = job.kind == Decomposition::qr;
    for (const double value : parts.values) *output++ = is_qr ? value : value * scale;
    if (parts.right.size() > 0) write(parts.right, is_qr ? scale : 1);
    return true;
  }

 private:
  static Dense times(const Dense& a, const Dense& b) { return a * b; }
};

}  // namespace cpu

template <class T>
Index decompose(On<Cpu> /*device*/, const Factoring<T>& job) {
  const Index count = std::min(job.rows, job.columns);
  return cpu::first_failed_job(job.batch, job.rows * job.columns * count, [&](Index i) {
    return cpu::Decompositions<T>::run(job, job.matrices + i * job.rows * job.columns,
                                       job.output + i * job.packed_rows() * count);
  });
}

}  // namespace tfdsl::detail
