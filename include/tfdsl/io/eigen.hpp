#pragma once

// Between tensors and Eigen's matrices, with no copy.

#include <type_traits>
#include <utility>

#include "tfdsl/common/eigen.hpp"
#include "tfdsl/io/borrow.hpp"

namespace tfdsl {
namespace detail {

struct TemporaryMustBeGivenName;

constexpr int eigen_size(Index code) {
  return is_static_code(code) && code <= INT_MAX ? static_cast<int>(code) : Eigen::Dynamic;
}

/// A vector is a column, which Eigen does not let be row-major.
template <class T, class S, int Rows = eigen_size(codes<S>[0]),
          int Columns = S::rank == 1 ? 1 : eigen_size(codes<S>[1])>
using EigenMatrix = Eigen::Matrix<Canonical<T>, Rows, Columns,
                                  Columns == 1 && Rows != 1 ? Eigen::ColMajor : Eigen::RowMajor>;

template <class S>
inline constexpr bool is_vector_or_matrix = S::rank == 1 || S::rank == 2;

template <class M>
inline constexpr bool is_row_major_in_memory =
    (M::Flags & Eigen::DirectAccessBit) != 0 && (M::IsRowMajor || M::IsVectorAtCompileTime);

}  // namespace detail

namespace io {

/// The dtypes that `eigen_map` and `mutate_as_eigen` take: `bool`, and all numbers except `float16`
/// and `bfloat16`.
using EigenTypes = Difference<PlainTypes, TypeList<float16, bfloat16>>;

/// A shape of rank 1 or 2. Rank 1 maps to one of Eigen's column vectors.
template <class S>
concept VectorOrMatrix = detail::is_vector_or_matrix<S>;

/// A vector, or a row-major matrix, map or block. The `transpose()` of a column-major one is that.
template <class M>
concept RowMajorInMemory = detail::is_row_major_in_memory<M>;

/// Valid until the tensor is changed or destroyed.
template <OneOf<EigenTypes> T, VectorOrMatrix S>
auto eigen_map(const Tensor<T, S>& x) {
  return Eigen::Map<const detail::EigenMatrix<T, S>>(x.values().data(), x.dim(0),
                                                     S::rank == 1 ? 1 : x.dim(-1));
}

/// The map would outlive a temporary.
template <class T, class S, class Rule = detail::TemporaryMustBeGivenName>
Eigen::Map<const detail::EigenMatrix<T, S>> eigen_map(const Tensor<T, S>&&) = delete;

/// As `x.mutate`, with an `Eigen::Map` in place of the span.
template <OneOf<EigenTypes> T, VectorOrMatrix S, class Write>
void mutate_as_eigen(Tensor<T, S>& x, Write&& write) {
  const Index rows = x.dim(0);
  const Index columns = S::rank == 1 ? 1 : x.dim(-1);
  x.mutate([&](auto values) {
    Eigen::Map<detail::EigenMatrix<T, S>> map(values.data(), rows, columns);
    std::forward<Write>(write)(map);
  });
}

/// As `borrow` of a pointer. A matrix gives two dimensions and a vector one, and `S` must agree
/// with them. A block with gaps between its rows is a `ValueError`.
template <VectorOrMatrix S, RowMajorInMemory M, Borrowable T = typename M::Scalar>
auto borrow_eigen(const Eigen::DenseBase<M>& matrix) {
  using namespace detail;
  const M& own = matrix.derived();
  const bool is_vector = S::rank == 1 && M::IsVectorAtCompileTime;
  const Extents extents = is_vector ? extents_of(own.size()) : extents_of(own.rows(), own.cols());
  check_sizes("borrow_eigen", extents, codes<S>);
  if ((own.innerSize() > 1 && own.innerStride() != 1) ||
      (own.outerSize() > 1 && own.outerStride() != own.innerSize())) {
    fail<ValueError>("borrow_eigen: the elements of {} do not lie together", Sizes{extents});
  }
  return Access::tensor<Normal<S>>(borrowed<T>("borrow_eigen", own.data(), extents));
}

/// A temporary matrix would be gone before the tensor. So would a view of one, which cannot be
/// seen.
template <class S, class M, class Rule = detail::TemporaryMustBeGivenName>
Tensor<typename M::Scalar, S> borrow_eigen(const Eigen::PlainObjectBase<M>&&) = delete;

}  // namespace io
}  // namespace tfdsl
