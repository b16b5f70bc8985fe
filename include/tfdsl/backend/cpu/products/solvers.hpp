#pragma once

// Dense factorisations, on Eigen.

#include <algorithm>

#include "tfdsl/backend/api/primitives.hpp"
#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/common/eigen.hpp"

// These must follow common/eigen.hpp.
#include <Eigen/Cholesky>
#include <Eigen/LU>

namespace tfdsl::detail {
namespace cpu {

template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// `solve(matrix, result)` says whether it succeeded. `result` starts as the right-hand side.
template <class T, class Solve>
Index for_each_system(const Systems<T>& job, Solve solve) {
  const Index area = job.size * job.columns;
  return first_failed_job(job.batch, job.size * area, [&](Index i) {
    const Eigen::Map<const Matrix<T>> matrix(job.matrices + i * job.size * job.size, job.size,
                                             job.size);
    Eigen::Map<Matrix<T>> result(job.result + i * area, job.size, job.columns);
    std::copy_n(job.right + i * area, area, result.data());
    return solve(matrix, result);
  });
}

template <class M>
bool has_no_zero_pivot(const M& triangle) {
  return (triangle.diagonal().array() != typename M::Scalar{}).all();
}

}  // namespace cpu

template <class T>
Index factor_cholesky(On<Cpu> /*device*/, const Systems<T>& job) {
  return cpu::for_each_system(job, [](const auto& /*matrix*/, auto& result) {
    const Eigen::LLT<Eigen::Ref<cpu::Matrix<T>>> in_place(result);
    result.template triangularView<Eigen::StrictlyUpper>().setZero();
    return in_place.info() == Eigen::Success;
  });
}

template <class T>
Index solve_triangular(On<Cpu> /*device*/, const Systems<T>& job, bool is_lower) {
  return cpu::for_each_system(job, [=](const auto& matrix, auto& result) {
    if (is_lower) {
      matrix.template triangularView<Eigen::Lower>().solveInPlace(result);
    } else {
      matrix.template triangularView<Eigen::Upper>().solveInPlace(result);
    }
    return cpu::has_no_zero_pivot(matrix);
  });
}

template <class T>
Index solve_general(On<Cpu> /*device*/, const Systems<T>& job) {
  return cpu::for_each_system(job, [](const auto& matrix, auto& result) {
    const Eigen::PartialPivLU<cpu::Matrix<T>> factors(matrix);
    result = factors.solve(cpu::Matrix<T>(result));
    return cpu::has_no_zero_pivot(factors.matrixLU());
  });
}

/// Each result is a column of the pivots of `solve_general`, whose product is the determinant.
template <class T>
Index find_pivots(On<Cpu> /*device*/, const Systems<T>& job) {
  return cpu::for_each_system(job, [](const auto& matrix, auto& result) {
    const Eigen::PartialPivLU<cpu::Matrix<T>> factors(matrix);
    result.col(0) = factors.matrixLU().diagonal();
    if (factors.permutationP().determinant() < 0) result(0, 0) = -result(0, 0);
    return true;
  });
}

}  // namespace tfdsl::detail
