#include "support/gradients.hpp"

TEST_CASE("fuse calls its function once, and broadcasts") {
  int calls = 0;
  const auto result = fuse(
      [&](auto x, auto y, auto scale, auto offset) {
        ++calls;
        return relu(x - y) * scale + offset;
      },
      counting<float, Shape<batch, 2>>(2), vector_of({1.0F, 0.0F}), scalar(2.0F), 0.5F);
  CHECK(has_type<Floats<batch, 2>>(result));
  check_close(result, {0.5, 2.5, 2.5, 6.5});
  CHECK(calls == 1);
}

TEST_CASE("a formula reads all its inputs before it writes any output") {
  auto a = counting<float, Shape<11>>();
  const void* buffer = address(a);
  const auto [total, difference, is_larger] =
      fuse([](auto x, auto y) { return outputs(x + y, x - y, x > y); }, std::move(a),
           ones<float, Shape<11>>());
  CHECK(address(total) == buffer);
  CHECK((total.at(10) == 11 && difference.at(10) == 9 && difference.at(0) == -1));
  CHECK((is_larger.at(2) && !is_larger.at(1)));
}

TEST_CASE("a formula takes conditions") {
  const auto select = [](auto keep, auto x) { return where(keep && !(x > 2), x, -1); };
  const auto keep = vector_of({true, false, true});
  check_close(fuse(select, keep, vector_of({1.0F, 2.0F, 3.0F})), {1, -1, -1});
  check_close(fuse(select, keep, vector_of({1, 2, 3})), {1, -1, -1});
  check_close(fuse([](auto x) { return where(x > 1, 1, 0) * x; }, vector_of({1.0, 2.0})), {0, 2});
}

TEST_CASE("a formula is differentiated twice") {
  const auto gelu = [](auto x) {
    return 0.5 * x * (1 + tanh(0.79788456 * (x + 0.044715 * x * x * x)));
  };
  check_gradients([&](const auto& x) { return fuse(gelu, x); }, sample<5>(1));

  const auto pair = [](auto x, auto y) {
    return outputs(x / y + exp(-x), where(x > y, x * y, sqrt(y)));
  };
  check_gradients(
      [&](const auto& x) {
        const auto [first, second] = fuse(pair, x, sum<0>(x) / 2.1);
        return first * second;
      },
      sample<2, 3>(2));
}

TEST_CASE("a formula is differentiated to any order") {
  const auto slope_of = [](auto f) { return [f](const Doubles<>& x) { return grad(f, x); }; };
  const auto f = [](const Doubles<>& x) { return fuse([](auto t) { return t * sin(t); }, x); };
  const auto fourth = slope_of(slope_of(slope_of(slope_of(f))));
  check_close(fourth(scalar(0.7)), {0.7 * std::sin(0.7) - 4 * std::cos(0.7)}, 1e-14);
}

TEST_CASE("where selects between the derivatives of its branches") {
  const auto sinc = [](auto t) { return where(t > 1e-6F, sin(t) / t, 1); };
  const auto slopes =
      grad([&](const auto& t) { return sum(fuse(sinc, t)); }, vector_of({0.0F, 1.0F}));
  check_close(slopes, {0, std::cos(1.0) - std::sin(1.0)});
}

TEST_CASE("a formula's numbers are arguments of one kernel") {
  const auto scaled = [](float factor) {
    return fuse([=](auto x) { return factor * x; }, scalar(2.0F)).item();
  };
  CHECK((scaled(3) == 6 && scaled(-1) == -2));
}

TEST_CASE("a masked zero does not meet an infinite slope") {
  const auto slopes = [](auto f) {
    return grad([&](const auto& t) { return sum(fuse(f, t)); }, vector_of({-1.0, 4.0}));
  };
  check_close(slopes([](auto t) { return sqrt(relu(t)); }), {0, 0.25});
  check_close(slopes([](auto t) { return sqrt(maximum(t, 0)); }), {0, 0.25});
  check_close(slopes([](auto t) { return sqrt(where(t > 0, t, 0)); }), {0, 0.25});
}

TEST_CASE("the branch not taken does not reach a second derivative either") {
  const auto f = [](const auto& t) {
    return sum(fuse([](auto w) { return where(w > 0, sqrt(w), w * w); }, t));
  };
  const auto curvature =
      grad([&](const auto& t) { return sum(grad(f, t)); }, vector_of({-1.0, 4.0}));
  check_close(curvature, {2, -1.0 / 32});
}

TEST_CASE("an op written with fuse can be used inside another") {
  const auto softsign = [](const auto& x) {
    return fuse([](auto t, auto k) { return t / (k + abs(t)); }, x, 1);
  };
  const auto x = vector_of({-1.0F, 3.0F});
  check_close(softsign(x), {-0.5, 0.75});
  check_close(fuse([&](auto t) { return 2 * softsign(t); }, x), {-1, 1.5});
}
