#include "support/test.hpp"

TEST_CASE("bounded L-BFGS meets the conditions of a constrained minimum, and never steps outside") {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Generator generator(seed);
    const auto a = random_normal<double, Shape<30, 25>>(generator);
    const auto b = 5 * random_normal<double, Shape<30>>(generator);
    bool stayed_inside = true;
    const auto loss = [&](const Doubles<25>& w) {
      stayed_inside = stayed_inside && reduce_all(0 <= w && w <= 0.7).item();
      return sum(square(matmul(a, w) - b));
    };
    auto w = random_normal<double, Shape<25>>(generator);
    const auto result = optim::lbfgs(loss, w, 0, 0.7);
    CHECK(result.converged());
    CHECK(result.evaluations < 150);
    CHECK(stayed_inside);
    check_close(clip_by_value(w - grad(loss, w), 0, 0.7), doubles(w), 1e-3);
  }
}

TEST_CASE("each weight may have its own bounds, which may be infinite or equal") {
  using Point = std::pair<Floats<>, Floats<2>>;
  const auto rosenbrock = [](const Point& p) {
    return square(1 - p.first) + 100 * square(p.second[0] - square(p.first)) + square(p.second[1]);
  };
  Point point{scalar(-1.2F), vector_of({1.0F, 0.0F})};
  const Point lower{scalar(-inf), vector_of({-inf, 0.1F})};
  const Point upper{scalar(0.3F), vector_of({inf, 0.1F})};
  CHECK(optim::lbfgs(rosenbrock, point, lower, upper).converged());
  CHECK(point.first.item() == 0.3F);
  check_close(point.second, {0.09, 0.1}, 1e-4);
  CHECK(optim::lbfgs(rosenbrock, point, 1.1, inf).converged());
  CHECK(point.first.item() == 1.1F);

  const Point before = point;
  CHECK_FAILS(ValueError, "nothing lies between the bounds 0.1 and 0, for field '1'",
              optim::lbfgs(rosenbrock, point, lower, 0));
  CHECK_FAILS(ValueError, "between the bounds nan and 1", optim::lbfgs(rosenbrock, point, NAN, 1));
  CHECK(ravel(point).to_vector() == ravel(before).to_vector());
}
