#include "support/gradients.hpp"

TEST_CASE("matmul multiplies, and keeps names") {
  const auto product = matmul(counting<float, Shape<batch, 3>>(2), counting<float, Shape<3, 2>>());
  CHECK(has_type<Floats<batch, 2>>(product));
  check_close(product, {10, 13, 28, 40});
}

TEST_CASE("leading dimensions of matmul broadcast") {
  const auto a = counting<int, Shape<2, 1, 1, 2>>();
  const auto b = counting<int, Shape<batch, 2, 1>>(3);
  CHECK(has_type<Tensor<int, Shape<2, batch, 1, 1>>>(matmul(a, b)));
  check_close(matmul(a, b), {1, 3, 5, 3, 13, 23});
  check_close(matmul(a, counting<int, Shape<2, 1>>()), {1, 3});
}

TEST_CASE("matmul checks run-time sizes") {
  CHECK_FAILS(ShapeError, "matmul: inner sizes differ: [32, 784] x [500, 10]",
              matmul(zeros<float, Shape<32, dynamic>>(784), Floats<500, 10>()));
  const auto stack = [](int count) { return zeros<float, Shape<batch, 2, 2>>(count); };
  CHECK_FAILS(ShapeError, "leading dimensions: sizes do not broadcast", matmul(stack(1), stack(3)));
  check_close(matmul(Floats<1, 0>(), Floats<0, 2>()), {0, 0});
  STATIC_REQUIRE(!InnerDimensionsAgree<Shape<2, batch>, Shape<steps, 2>>);
}

TEST_CASE("matmul gradients match finite differences") {
  check_gradients([](const auto& t) { return tanh(matmul(t, matmul(transpose(t), t))); },
                  sample<2, 3>(1) - 1);
  const auto x = sample<2, 2, 3>(2) - 1;
  check_gradients([](const auto& t) { return matmul(t, transpose<0, 2, 1>(t)); }, x);
  check_gradients([](const auto& t) { return matmul(t, transpose(sum<0>(t))); }, x);
  check_gradients([](const auto& t) { return matmul(transpose(sum<0>(t)), t); }, x);
}

TEST_CASE("matmul is differentiated three times") {
  // With x all ones, sum((t x)^3) is 16 t^3 for 2 by 2 matrices.
  const auto slope_of = [](auto f) { return [f](const Doubles<>& t) { return grad(f, t); }; };
  const auto cube = [](const Doubles<>& t) {
    const auto m = t * ones<double, Shape<2, 2>>();
    return sum(matmul(matmul(m, m), m));
  };
  check_close(slope_of(slope_of(slope_of(cube)))(scalar(0.3)), {96}, 1e-14);
}
