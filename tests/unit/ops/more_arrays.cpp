#include <tfdsl/array.hpp>

#include "support/test.hpp"

TEST_CASE("x[i] keeps the gradient that at(i) drops") {
  // Ten of Euler's steps for y' = -k y: the last y is (1 - k / 10)^10.
  const auto last = [](const Doubles<1>& k) {
    auto y = ones<double, Shape<1>>();
    for (int step = 0; step < 10; ++step) y = y - 0.1 * k * y[0];
    return y[-1];
  };
  check_close(grad(last, vector_of({1.0})), {-std::pow(0.9, 9)}, 1e-14);
  const auto x = counting<float, Shape<batch, 2>>(3);
  CHECK(has_type<Floats<2>>(x[1U]));
  CHECK(x[-1][0].item() == 4);
  CHECK_FAILS(ValueError, "index 3 is outside axis 0 of [3, 2]", x[3]);
  CHECK_FAILS(ValueError, "is outside axis 0", x[~std::uint64_t{0}]);
  STATIC_REQUIRE(!accepts<Floats<3, 2>&>([](auto& y) -> decltype(void(y[0] = y[1])) {}));
}

TEST_CASE("the new ops keep what is known of a shape") {
  const auto x = ones<float, Shape<batch, 6>>(2);
  CHECK(has_type<Floats<batch, 12>>(repeat<1, 2>(x)));
  CHECK(has_type<Floats<batch, 4>>(diff<1, 2>(x)));
  CHECK(has_type<Floats<batch, 9>>(pad<1, 1, 2>(x, PadMode::edge)));
  CHECK(has_type<Floats<batch, 1>>(quantile<1>(x, 0.5, keep_dims)));
  CHECK(has_type<Floats<batch, 3>>(take_along_axis<1>(x, Tensor<int, Shape<1, 3>>())));
  CHECK(has_type<Tensor<Index, Shape<dynamic, 2>>>(nonzero(x)));
  CHECK(has_type<Floats<5>>(linspace<float, 5>(0, 1)));
}

TEST_CASE("padding that is longer than its axis goes on by the same rule") {
  const auto x = vector_of({1, 2, 3});
  CHECK(text(pad<0>(x, 5, 0, PadMode::reflect)) == "[2, 1, 2, 3, 2, 1, 2, 3]");
  CHECK(text(pad<0>(x, 0, 5, PadMode::symmetric)) == "[1, 2, 3, 3, 2, 1, 1, 2]");
  CHECK(text(pad<0>(x, 4, 0, PadMode::wrap)) == "[3, 1, 2, 3, 1, 2, 3]");
  CHECK_FAILS(ShapeError, "axis 0 of [0] is empty", pad<0>(Floats<dynamic>(), 1, 0, PadMode::edge));
}

TEST_CASE("searches and quantiles have stated results for NaN, and for no elements") {
  const auto x = vector_of({2.0F, not_a_number, 2.0F, not_a_number, -inf});
  CHECK(text(tfdsl::unique(x).counts) == "[1, 2, 1, 1]");
  CHECK(text(searchsorted(sort(x), x)) == "[1, 3, 1, 3, 0]");
  CHECK(text(isin(x, x)) == "[true, false, true, false, true]");
  CHECK(is_nan(median(x)).item());
  CHECK(quantile(vector_of({1.0F, 2.0F, inf}), 0.5).item() == 2);
  const Floats<dynamic> none;
  CHECK(tfdsl::unique(none).values.size() + nonzero(none).size() + diff(none).size() +
            roll<0>(none, 3).size() + logcumsumexp(none).size() ==
        0);
  CHECK(is_nan(median(none)).item());
  CHECK_FAILS(ValueError, "quantile: q must be in [0, 1], not nan", quantile(x, NAN));
  CHECK_FAILS(ValueError, "repeat: the count is negative", repeat<0>(x, -1));
  check_close(logcumsumexp(vector_of({-inf, 0.0F, 0.0F}), {.exclusive = true}), {-inf, -inf, 0});
}

TEST_CASE("a draw like a tensor is the draw of its sizes") {
  const auto x = zeros<double, Shape<batch, 2>>(3);
  CHECK(text(random_normal_like(Generator(1), x)) ==
        text(random_normal<double, Shape<3, 2>>(Generator(1))));
  CHECK(text(random_uniform_like(Generator(1), x)) ==
        text(random_uniform<double, Shape<3, 2>>(Generator(1))));
  CHECK(text(random_truncated_normal_like(Generator(1), x)) ==
        text(random_truncated_normal<double, Shape<3, 2>>(Generator(1))));
  CHECK(text(random_integers_like(Generator(1), cast<int>(x), 9)) ==
        text(random_integers<int, Shape<3, 2>>(Generator(1), 9)));
  CHECK(text(random_normal_like(x)) != text(random_normal_like(x)));
}
