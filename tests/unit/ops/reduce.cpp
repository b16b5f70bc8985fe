#include "support/gradients.hpp"

TEST_CASE("reductions drop or keep their axes") {
  const auto x = counting<float, Shape<batch, 3>>(2);
  CHECK((has_type<Floats<>>(sum(x)) && has_type<Floats<batch>>(sum<-1>(x))));
  CHECK(has_type<Floats<1, 3>>(mean<0>(x, keep_dims)));
  check_close(mean<1>(x), {1, 4});
  check_close(prod<0>(x), {0, 4, 10});
  check_close(reduce_max<1>(x), {2, 5});
  check_close(reduce_min<0>(-x), {-3, -4, -5});
  check_close(reduce_all<1>(x > 0), {0, 1});
  check_close(reduce_any<0>(x > 3), {0, 1, 1});
}

TEST_CASE("reductions of nothing give their identities") {
  const Floats<batch> none;
  check_close(sum(none), {0});
  check_close(prod(none), {1});
  check_close(mean(none), {not_a_number});
  check_close(reduce_max(none), {-inf});
  CHECK(reduce_min(cast<int>(none)).item() == INT32_MAX);
  CHECK(mean(cast<int>(none)).item() == 0);
  CHECK_FAILS(ShapeError, "argmax: axis 0 of [0] is empty", argmax(none));
}

TEST_CASE("a mean of integers truncates toward zero and does not overflow") {
  CHECK(mean(vector_of({-1, -2})).item() == -1);
  CHECK(mean(fill<std::uint8_t, Shape<1000>>(200)).item() == 200);
}

TEST_CASE("argmax prefers the first of a tie") {
  const auto x = constant<float, Shape<2, 3>>({1, 5, 5, 7, 5, 0});
  CHECK(has_type<Tensor<std::int64_t, Shape<2>>>(argmax(x)));
  check_close(argmax(x), {1, 0});
  check_close(argmax<0>(x), {1, 0, 0});
  check_close(argmin<1>(x), {0, 2});
  check_close(argmax(vector_of({1.0F, not_a_number, 9.0F})), {1});
}

TEST_CASE("reduction gradients match finite differences") {
  const auto x = sample<2, 3, 2>(1);
  check_gradients([](const auto& t) { return sum<0, 2>(t) * mean<0, -1>(t); }, x);
  check_gradients([](const auto& t) { return t - mean<1>(t, keep_dims); }, x);
  check_gradients([](const auto& t) { return reduce_max<1>(t) * reduce_min<1>(t); }, x);
  check_gradients([](const auto& t) { return prod<1>(t); }, x);
  check_gradients([](const auto& t) { return prod<1>(t); },
                  constant<double, Shape<3, 3>>({0, 2, 3, 0, 0, 2, 0, 0, 0}));
}

TEST_CASE("reduction gradients have their known answers") {
  const double third = 1.0 / 3;
  check_close(grad([](const auto& t) { return mean(t); }, Floats<3>()), {third, third, third});
  check_close(grad([](const auto& t) { return reduce_max(t); }, vector_of({1.0, 2.0, 2.0, 2.0})),
              {0, third, third, third});
  check_close(grad([](const auto& t) { return prod(t); }, vector_of({0.0, 2.0})), {2, 0});
  const auto product = [](const auto& t) { return prod(t); };
  check_close(grad(product, vector_of({1e30F, 1e30F})), {1e30, 1e30});
  check_close(grad(product, vector_of({inf, 2.0F})), {2, inf});
  check_close(grad(product, vector_of({1.0, 2.0, 3.0, 4.0, 5.0})), {120, 60, 40, 30, 24});
  CHECK(grad(product, Floats<2, 0>()).size() == 0);
}
