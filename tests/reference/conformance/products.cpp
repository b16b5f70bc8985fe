#include "runner.hpp"

namespace conformance {
namespace {

template <class... Xs>
void add_matmul(bool flip_a, bool flip_b) {
  add_pairs<Xs...>(
      "MatMul", fmt::format(R"("transpose_a":{},"transpose_b":{})", flip_a, flip_b),
      [=](auto a, auto b) { return matmul(flip_a ? transpose(a) : a, flip_b ? transpose(b) : b); });
}

template <class A, class B>
void add_batched(bool flip_a, bool flip_b) {
  add<A, B>(
      "BatchMatMulV2", fmt::format(R"("adj_x":{},"adj_y":{})", flip_a, flip_b),
      [=](auto a, auto b) { return matmul(flip_a ? adjoint(a) : a, flip_b ? adjoint(b) : b); });
}

template <Equation Text, int... Rank>
void add_einsum() {
  add<F32<Rank>...>("Einsum", fmt::format(R"("equation":"{}")", Text.text), OP(einsum<Text>));
}

template <class... Xs>
void add_systems() {
  add_each<Xs...>("Cholesky", "", CpuOnly{OP(cholesky)});
  add_each<Xs...>("LogDet", "", CpuOnly{OP(logdet)});
  add_pairs<Xs...>("MatrixSolve", "", CpuOnly{OP(solve)});
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    add_pairs<Xs...>("MatrixTriangularSolve",
                     fmt::format(R"("lower":{})", triangle == Triangle::lower),
                     CpuOnly{[=](auto a, auto b) { return triangular_solve(a, b, triangle); }});
  }
}

}  // namespace

void add_products() {
  for (const bool flip_a : {false, true}) {
    for (const bool flip_b : {false, true}) {
      add_matmul<F32<2>, F64<2>, I32<2>, C64<2>, C128<2>, F16<2>, BF16<2>>(flip_a, flip_b);
      add_batched<F32<3>, F32<3>>(flip_a, flip_b);
      add_batched<F32<4>, F32<4>>(flip_a, flip_b);
      add_batched<F32<4>, F32<3>>(flip_a, flip_b);
      add_batched<F32<3>, F32<2>>(flip_a, flip_b);
      add_batched<C64<3>, C64<3>>(flip_a, flip_b);
    }
  }
  add_einsum<"ij,jk->ki", 2, 2>();
  add_einsum<"bij,bj->bi", 3, 2>();
  add_einsum<"i,j->ij", 1, 1>();
  add_einsum<"ij,ij->", 2, 2>();
  add_einsum<"bqhd,bkhd->bhqk", 4, 4>();
  add_einsum<"ijk->kj", 3>();
  add_einsum<"bii->b", 3>();
  add_einsum<"...ij,jk", 4, 2>();
  add_einsum<"ji,kj,kb->ib", 2, 2, 2>();
  add_einsum<"bi,bi->bi", 2, 2>();
  add_systems<F32<3>, F64<3>, C128<3>>();
}

}  // namespace conformance
