#include "support/test.hpp"

TEST_CASE("run-time sizes are given in order") {
  CHECK(zeros<float, Shape<batch, 3, dynamic>>(2, 4).dims() == std::array<Index, 3>{2, 3, 4});
  check_close(fill<int, Shape<batch>>(7, 2), {7, 7});
  CHECK(ones<bool, Shape<>>().item());
}

TEST_CASE("constant takes braces or a container, and infers one size") {
  CHECK(constant<float, Shape<2, 2>>({1, 2, 3, 4}).at(1, 0) == 3);
  CHECK(constant<int, Shape<batch, 2>>({1, 2, 3, 4}).dim(0) == 2);
  CHECK(constant<int, Shape<batch, steps>>(std::vector(6, 1), 2, 3).dim(1) == 3);
  CHECK(constant<int, Shape<batch>>({}).size() == 0);
  CHECK_FAILS(ShapeError, "constant: [2, 2] holds 4 values, but 3 were given",
              constant<int, Shape<2, 2>>(std::vector{1, 2, 3}));
  CHECK_FAILS(ShapeError, "[?, 2] holds 3 values", constant<int, Shape<batch, 2>>({1, 2, 3}));
}
