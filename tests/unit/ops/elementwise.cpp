#include "support/gradients.hpp"

TEST_CASE("arithmetic broadcasts tensors and numbers") {
  const auto x = counting<float, Shape<2, 2>>();
  check_close((x + vector_of({10.0F, 20.0F})) * 2 - 1, {19, 41, 23, 45});
  check_close(1 / -(x + 1), {-1, -0.5, -1.0 / 3, -0.25});
  check_close(pow(x, 2) + pow(2, x), {1, 3, 8, 17});
}

TEST_CASE("only a dynamic size stretches at run time") {
  const auto named = [](int size) { return ones<float, Shape<batch>>(size); };
  const auto unnamed = [](int size) { return ones<float, Shape<dynamic>>(size); };
  CHECK((unnamed(1) + named(3)).size() == 3);
  CHECK((unnamed(3) + unnamed(1)).size() == 3);
  CHECK((unnamed(1) + Floats<3>()).size() == 3);
  CHECK_FAILS(ShapeError, "stretches): [1] and [3]", named(1) + named(3));
  CHECK_FAILS(ShapeError, "stretches): [3] and [1]", unnamed(3) + named(1));
  CHECK_FAILS(ShapeError, "stretches): [1] and [3]", named(1) + Floats<3>());
  CHECK_FAILS(ShapeError, "multiply: sizes do not broadcast: [2] and [3]", unnamed(2) * unnamed(3));
}

TEST_CASE("an empty axis broadcasts like any size but 1") {
  const auto column = [](int rows) { return ones<float, Shape<dynamic, 1>>(rows); };
  CHECK((column(1) + column(0)).dims() == std::array<Index, 2>{0, 1});
  CHECK_FAILS(ShapeError, "[2, 1] and [0, 1]", column(2) + column(0));
}

TEST_CASE("the rules of elementwise ops are visible to requires") {
  constexpr auto subtract = [](auto a, auto b) -> decltype(a - b) { return a - b; };
  constexpr auto root = [](auto x) -> decltype(sqrt(x)) { return sqrt(x); };
  using Ints = Tensor<int, Shape<3>>;
  STATIC_REQUIRE(accepts<Floats<3>, float>(subtract) && accepts<int, Doubles<3>>(subtract));
  STATIC_REQUIRE(!accepts<Floats<3>, Doubles<3>>(subtract) &&
                 !accepts<Floats<3>, double>(subtract));
  STATIC_REQUIRE(!accepts<Ints, float>(subtract) && !accepts<Floats<3>, bool>(subtract));
  STATIC_REQUIRE(!accepts<Floats<batch, 1>, Floats<batch>>(subtract));
  STATIC_REQUIRE(!accepts<Floats<3>, Tensor<float, Shape<3>, Cuda>>(subtract));
  STATIC_REQUIRE(accepts<Floats<3>>(root) && !accepts<Ints>(root));
}

TEST_CASE("integers wrap, and a number must fit their dtype") {
  CHECK((scalar(INT32_MAX) + 1).item() == INT32_MIN);
  CHECK((scalar<std::uint16_t>(65535) * 65535).item() == 1);
  CHECK(abs(scalar<std::int8_t>(-128)).item() == -128);
  CHECK_FAILS(ValueError, "less: 300 does not fit in uint8", scalar<std::uint8_t>(1) < 300);
}

TEST_CASE("compound assignment writes in place, or not at all") {
  auto x = ones<float, Shape<dynamic>>(2);
  const void* buffer = address(x);
  (((x += 3) *= vector_of({1.0F, 2.0F})) -= 2) /= 2;
  CHECK(address(x) == buffer);
  const auto copy = x;
  x += x;
  CHECK_FAILS(ShapeError, "[2] and [3]", x += ones<float, Shape<dynamic>>(3));
  check_close(x, {2, 6});
  check_close(copy, {1, 3});
}

TEST_CASE("comparisons give bools, and are false for NaN") {
  const auto x = vector_of({1.0F, 2.0F, 3.0F, not_a_number});
  CHECK(text(make_list(x < 2, x <= 2, x == 2).map([](auto flags) { return cast<int>(flags); })) ==
        "([1, 0, 0, 0], [1, 1, 0, 0], [0, 1, 0, 0])");
  CHECK(text(make_list(x > 2, x >= 2, x != 2).map([](auto flags) { return cast<int>(flags); })) ==
        "([0, 0, 1, 0], [0, 1, 1, 0], [1, 0, 1, 1])");
  check_close(where(x > 1, x, 0), {0, 2, 3, 0});
  CHECK(has_type<Floats<4>>(where(x > 1, 1.0F, 0)));
}

TEST_CASE("NaN passes through relu, maximum and minimum") {
  const auto x = vector_of({-1.0F, 2.0F, not_a_number});
  check_close(relu(x), {0, 2, not_a_number});
  check_close(maximum(x, 1), {1, 2, not_a_number});
  check_close(maximum(1, x), {1, 2, not_a_number});
  check_close(minimum(1, x), {-1, 1, not_a_number});
  check_close(minimum(x, 1), {-1, 1, not_a_number});
}

TEST_CASE("elementwise gradients match finite differences") {
  const auto x = sample<2, 3>(1);
  const auto row = [](const auto& t) { return mean<0>(t); };
  check_gradients([&](const auto& t) { return (t + row(t)) * t - 2 * row(t) / t; }, x);
  check_gradients([](const auto& t) { return tanh(t) + sigmoid(-t) + square(t); }, x);
  check_gradients([](const auto& t) { return sqrt(t) * exp(t) + log(t) * cos(t); }, x);
  check_gradients([](const auto& t) { return relu(t - 1) + abs(t - 1) * t; }, x);
  check_gradients([&](const auto& t) { return pow(t, row(t)) + pow(t, 3) + pow(2, t); }, x);
  check_gradients([&](const auto& t) { return maximum(t, row(t)) * minimum(t, 1); }, x);
  check_gradients([&](const auto& t) { return where(t > 1, t * t, row(t)); }, x);
  check_gradients([](auto t) { return t *= tanh(t); }, x);
}

TEST_CASE("gradients at kinks are TensorFlow's") {
  const auto slope = [](auto f, const auto& x) {
    return grad([&](const auto& t) { return sum(f(t)); }, x);
  };
  const auto zero = scalar(0.0);
  check_close(slope([](auto t) { return relu(t) + abs(t); }, zero), {0});
  check_close(slope([&](auto t) { return maximum(t, zero) + 2 * maximum(zero, t); }, zero), {1});
  check_close(slope([](auto t) { return pow(vector_of({0.0, 2.0}), t); }, vector_of({1.0, 1.0})),
              {0, 2 * std::numbers::ln2});
  check_close(slope([](auto t) { return pow(t, 0); }, zero), {0});
}

TEST_CASE("cast truncates, saturates and rounds to even") {
  check_close(cast<int>(vector_of({-1.9F, 1.9F, 1e20F, -inf, not_a_number})),
              {-1, 1, INT32_MAX, INT32_MIN, 0}, 0);
  check_close(cast<bool>(vector_of({0.0F, 0.1F, not_a_number})), {0, 1, 1}, 0);
  check_close(cast<std::int32_t>(scalar((Index{1} << 32) + 5)), {5}, 0);
  check_close(cast<float16>(vector_of({2049.0F, 2051.0F, 1e6F})), {2048, 2052, inf}, 0);
  check_close(cast<float>(scalar(std::complex<float>(1, 2))), {1}, 0);
}

TEST_CASE("a gradient passes through a cast between floats only") {
  const auto f = [](const auto& t) {
    return sum(cast<double>(t) * 3 + cast<double>(cast<int>(t)));
  };
  check_close(grad(f, vector_of({1.5F})), {3});
}
