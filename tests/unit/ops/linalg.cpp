#include "support/test.hpp"

TEST_CASE("solvers give the answers worked by hand") {
  const auto a = constant<double, Shape<2, 2>>({4, 2, 2, 10});
  const auto b = constant<double, Shape<batch, 2, 1>>({8, 22, 2, 1});
  check_close(cholesky(tril(a)), {2, 0, 1, 3});
  check_close(logdet(a), {std::log(36.0)});
  CHECK(has_type<Doubles<batch, 2, 1>>(solve(a, b)));
  check_close(solve(a, b), {1, 2, 0.5, 0});
  check_close(triangular_solve(a, b), {2, 1.8, 0.5, 0});
  check_close(triangular_solve(a, b, Triangle::upper), {0.9, 2.2, 0.45, 0.1});
}

TEST_CASE("a matrix that cannot be solved is named, on whichever thread it falls") {
  const Threads three(3);
  auto many = broadcast_to<Shape<3000, 3, 3>>(one_hot<double, 3>(vector_of({0, 1, 2})));
  assign_slice(many, 2900, zeros<double, Shape<1, 3, 3>>());
  CHECK_FAILS(ValueError, "cholesky: matrix 2900 of [3000, 3, 3] is not positive definite",
              cholesky(many));
  CHECK_FAILS(ValueError, "logdet: matrix 0", logdet(-many));
  CHECK_FAILS(ValueError, "solve: matrix 2900 of [3000, 3, 3] is singular", solve(many, many));
  CHECK_FAILS(ValueError, "triangular_solve: matrix 2900", triangular_solve(many, many));
  CHECK_FAILS(ShapeError, "cholesky: [2, 3] is not square",
              cholesky(zeros<double, Shape<dynamic, 3>>(2)));
  check_close(logdet(fill<double, Shape<1, 1>>(not_a_number)), {not_a_number});
}
