// The first and second derivatives of the ops that move, reduce and multiply, against differences.

#include "support/slopes.hpp"
#include "unit/properties/draw.hpp"

namespace {

void for_cubes(const std::function<void(Draws&, const Cube<double>&)>& check) {
  const Threads three(3);
  Draws draws(9);
  std::vector<Place> all{{3, 1, 4}, {0, 2, 3}, {2, 3, 0}, {23, 17, 90}};
  for (int round = 0; round < 4; ++round) {
    all.push_back({draws.size(), 1 + draws.size(), draws.size()});
  }
  for (const Place& n : all) {
    INFO(text(n));
    check(draws, draws.spread<dynamic, dynamic, dynamic>(n[0], n[1], n[2]));
  }
}

}  // namespace

TEST_CASE("ops that move elements have first and second derivatives") {
  for_cubes([](Draws& /*draws*/, const Cube<double>& x) {
    CHECK_SLOPES((reverse<0, 2>(transpose<2, 0, 1>(identity(a)))), x);
    CHECK_SLOPES(pad<1>(tile<2>(a, 2), 2, 1, 0.5), x);
    CHECK_SLOPES(strided_slice(a, Slice{.step = -2}, -1) * strided_slice(a, Slice{.step = 2}, 0),
                 x);
    CHECK_SLOPES(stack<-1>(unstack<1>(a * a)), x);
    CHECK_SLOPES((split<1, 2>(concat<1>(a, b))[0] * tril(b) + triu(a, 1)), x, x * x);
  });
}

TEST_CASE("indexing ops have first and second derivatives") {
  for_cubes([](Draws& draws, const Cube<double>& x) {
    const auto [rows, length, width] = x.dims();
    const auto picks = random_integers<int, Shape<5>>(draws.generator, length);
    const auto places =
        random_integers<int, Shape<dynamic, 5, dynamic>>(draws.generator, length, rows, width);
    const auto updates = draws.spread<dynamic, 5, dynamic>(rows, width);
    const auto ids =
        random_integers<int, Shape<dynamic, dynamic>>(draws.generator, 3, rows, length);
    CHECK_SLOPES(gather<1>(a, picks) * take_along_axis<1>(a, places), x);
    CHECK_SLOPES(
        scatter<1>(a, picks, b) * scatter_add<1>(a, picks, b) + put_along_axis<1>(a, places, b), x,
        updates);
    CHECK_SLOPES(boolean_mask(a, ids > 0), x);
    CHECK_SLOPES(unsorted_segment_sum(a, ids - 1, 2), x);
    CHECK_SLOPES(concat<0>(dynamic_partition(a, ids, 3)), x);
    CHECK_SLOPES((sparse_segment_sum(transpose<1, 0, 2>(a), picks, vector_of({2, 0, 0, 2, 3}))), x);
    CHECK_SLOPES(dynamic_stitch(std::array{ids, 2 * ids}, std::array{a, b}), x, x * x);
    CHECK_SLOPES(embedding_lookup(std::array{a, b}, range<Index>(0, 2 * rows, 3)), x, x * x);
    CHECK_SLOPES(sort<1>(a) + sum<2>(top_k(a, width / 2).values, keep_dims), x);
  });
  Draws draws(1);
  const auto coordinates = constant<int, Shape<3, 2>>({0, 1, 1, 2, 0, 1});
  CHECK_SLOPES((sparse_to_dense<Shape<2, 3>>(coordinates, a, b)), draws.spread<3>(),
               draws.spread<>());
}

TEST_CASE("reductions, scans and normalizations have first and second derivatives") {
  for_cubes([](Draws& draws, const Cube<double>& x) {
    CHECK_SLOPES(sum<1>(a) * mean<1>(a) + prod<1>(a) * reduce_max<1>(a) - reduce_min<1>(a), x);
    CHECK_SLOPES(variance<1>(a) * logsumexp<1>(a), x);
    CHECK_SLOPES(cumsum<0>(a - 1.0, {.exclusive = true}) + cumprod<1>(a, {.reverse = true}), x);
    CHECK_SLOPES(cumprod<2>(a, {.exclusive = true}), where(x < 0.7, 0.0, x));
    CHECK_SLOPES(softmax(a) * log_softmax(a) + masked_softmax(a, x > 1.2), x);
    CHECK_SLOPES(softmax_cross_entropy(a, b), x, x / 100.0);
    if (x.size() == 0) return;
    const auto scale = draws.spread<dynamic>(x.dim(2));
    CHECK_SLOPES(sparse_softmax_cross_entropy(bias_add(a, b), argmin(x)), x, scale);
    CHECK_SLOPES(layer_norm(a, b, c, 0.1), x, scale, scale);
    CHECK_SLOPES(
        batch_norm(a, b, c, c, b) + batch_norm_training(a, b, c, c, b, {.epsilon = 0.1}).output, x,
        scale, scale);
  });
}

TEST_CASE("products have first and second derivatives") {
  for_cubes([](Draws& draws, const Cube<double>& x) {
    const auto y = draws.spread<dynamic, dynamic, 3>(x.dim(0), x.dim(2)) - 1.0;
    CHECK_SLOPES(matmul(a, b), x, y);
    CHECK_SLOPES(einsum<"bij,bjk,bjl->lik">(a, b, b), x, y);
    CHECK_SLOPES(einsum<"bij,bij->b">(a, a - 1.0), x);
  });
  Draws draws(1);
  CHECK_SLOPES(einsum<"iji,k->kj">(a, b), draws.spread<batch, 2, batch>(3, 3), draws.spread<4>());
}

TEMPLATE_TEST_CASE("solvers have first and second derivatives", "", double, std::complex<double>) {
  Draws draws(1);
  const auto draw = [&](Index count, Index rows, Index columns) {
    const auto part = [&] {
      return draws.spread<dynamic, dynamic, dynamic>(count, rows, columns) - 1.0;
    };
    if constexpr (OneOf<TestType, ComplexTypes>) {
      return complex(part(), part());
    } else {
      return part();
    }
  };
  for (const Index size : {0, 1, 3, 10}) {
    const auto diagonal = 3 * one_hot<TestType, dynamic>(range<Index>(0, size), size);
    CHECK_SLOPES(solve(a + diagonal, b), draw(1, size, size), draw(2, size, 3));
    CHECK_SLOPES(triangular_solve(a + diagonal, b, Triangle::upper), draw(2, size, size),
                 draw(2, size, 1));
    CHECK_SLOPES(cholesky(matmul(a, adjoint(a)) + diagonal), draw(2, size, 4));
    CHECK_SLOPES(logdet(matmul(a, adjoint(a)) + diagonal), draw(2, size, 4));
  }
}
