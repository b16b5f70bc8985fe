#include <limits>
#include <tfdsl/linalg.hpp>

#include "runner.hpp"

namespace conformance {
namespace {

template <class X>
void add_decompositions() {
  add<X>("qr", "", CpuOnly{[](auto a) {
           const auto [q, r] = qr(a);
           return std::tuple(q, r);
         }});
  add<X>("eigh", "", CpuOnly{[](auto a) {
           const auto [values, vectors] = eigh(a + adjoint(a));
           return std::tuple(values, abs(vectors));
         }});
  add<X>("svd", "", CpuOnly{[](auto a) {
           const auto [u, s, vt] = svd(a);
           return std::tuple(s, abs(u), abs(vt), matmul(u, vt));
         }});
  add<X>("slogdet", "", CpuOnly{[](auto a) {
           const auto [sign, log_abs] = slogdet(a);
           return std::tuple(sign, log_abs);
         }});
  add<X>("det", "", CpuOnly{OP(det)});
  add<X>("inverse", "", CpuOnly{OP(inverse)});
  add<X>("pinv", "", CpuOnly{OP(pinv)});
  add<X>("matrix_exp", "", CpuOnly{OP(matrix_exp)});
  add<X, X>("lstsq", "", CpuOnly{OP(lstsq)});
  add<X, X>("cholesky_solve", "", CpuOnly{OP(cholesky_solve)});
  add<X>("norm", "", [](auto x) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    std::vector rows{norm<-1>(x)};
    for (const double order : {1.0, 3.0, 0.5, infinity, -infinity})
      rows.push_back(norm<-1>(x, order));
    return std::tuple(tfdsl::norm(x), rows);
  });
  add<X>("matrix_norm", "", CpuOnly{[](auto a) {
           using enum MatrixNorm;
           return std::tuple(matrix_norm(a), matrix_norm<spectral>(a), matrix_norm<nuclear>(a),
                             matrix_norm<one>(a), matrix_norm<infinity>(a));
         }});
}

}  // namespace

void add_linear_algebra() {
  add_decompositions<F32<3>>();
  add_decompositions<F64<3>>();
  add_decompositions<C128<3>>();
  add<F64<1>, F64<1>>("matmul", "", OP(matmul));
  add<F64<2>, F64<1>>("matmul", "", OP(matmul));
  add<F64<1>, F64<3>>("matmul", "", OP(matmul));
  add<F64<3>, F64<1>>("matmul", "", OP(matmul));
  add<F64<3>, F64<1>>("solve", "", CpuOnly{OP(solve)});
  add<F64<3>, F64<1>>("triangular_solve", "", CpuOnly{OP(triangular_solve)});
  add<F64<3>, I64<0>>("matrix_power", "",
                      CpuOnly{[](auto a, auto n) { return matrix_power(a, n.item()); }});
  add<F64<3>>("matrix_rank", "", CpuOnly{OP(matrix_rank)});
  add<F64<2>, F64<1>>("dot", "", OP(dot));
  add<F64<2>, F64<1>>("outer", "", OP(outer));
  add<F64<2>, F64<1>>("cross", "", OP(cross));
  add<F64<3>, F64<3>>("tensordot", "", OP(tensordot<2>));
  add<F64<3>>("diagonals", "", [](auto a) {
    return std::tuple(diagonal(a), diagonal<2>(a), diagonal<-1>(a), trace(a), diagonal_matrix(a));
  });
}

}  // namespace conformance
