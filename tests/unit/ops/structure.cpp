#include "support/gradients.hpp"

TEST_CASE("broadcast_to matches dimensions from the last") {
  check_close(broadcast_to<Shape<batch, 2>>(vector_of({1, 2}), 2), {1, 2, 1, 2});
  check_close(broadcast_to<Shape<2, 2>>(counting<int, Shape<2, dynamic>>(1)), {0, 0, 1, 1});
  CHECK(broadcast_to<Shape<0, 2>>(scalar(1)).size() == 0);
  CHECK_FAILS(ShapeError, "[2] does not stretch to [3]",
              broadcast_to<Shape<dynamic>>(vector_of({1, 2}), 3));
  CHECK_FAILS(ShapeError, "a named size never does",
              broadcast_to<Shape<3>>(ones<int, Shape<batch>>(1)));
}

TEST_CASE("transpose permutes sizes and names") {
  const auto x = counting<float, Shape<batch, 3, 4>>(2);
  const auto y = transpose<1, -1, 0>(x);
  CHECK((has_type<Floats<3, 4, batch>>(y) && y.at(2, 1, 1) == x.at(1, 2, 1)));
  check_close(transpose(counting<float, Shape<2, 3>>()), {0, 3, 1, 4, 2, 5});
}

TEST_CASE("concat and slice along a name give dynamic") {
  const auto x = counting<float, Shape<batch, 2>>(2);
  const auto longer = concat<0>(x, x);
  CHECK((has_type<Floats<dynamic, 2>>(longer) && has_type<Floats<dynamic, 2>>(slice<0>(x, 0, 1))));
  check_close(slice<0>(longer, 1, 2), {2, 3, 0, 1});

  const auto wider = concat<-1>(x, slice<1, 1, 1>(x), x);
  CHECK(has_type<Floats<batch, 5>>(wider));
  check_close(wider, {0, 1, 1, 0, 1, 2, 3, 3, 2, 3});

  CHECK_FAILS(ValueError, "slice: 2 positions from 1 are outside axis 0 of [2, 2]",
              slice<0>(x, 1, 2));
  CHECK_FAILS(ValueError, "from -1", slice<0>(x, -1, 1));
  CHECK_FAILS(ShapeError, "concat: sizes differ outside axis 1: [2, 2] and [0, 2]",
              concat<1>(x, Floats<batch, 2>()));
}

TEST_CASE("gather picks rows and checks its indices") {
  const auto table = counting<float, Shape<3, 2>>();
  const auto rows = gather(table, constant<std::uint8_t, Shape<batch, 1>>({2, 0}));
  CHECK(has_type<Floats<batch, 1, 2>>(rows));
  check_close(rows, {4, 5, 0, 1});
  CHECK_FAILS(ValueError, "gather: index 3 at position 1 is outside [0, 3)",
              gather(table, vector_of({0, 3})));
  CHECK_FAILS(ValueError, "index -1", gather(table, scalar(-1)));
}

TEST_CASE("assign_slice writes in place, and leaves copies alone") {
  auto x = zeros<int, Shape<2, 3>>();
  const void* buffer = address(x);
  assign_slice<1>(x, 1, ones<int, Shape<2, 1>>());
  CHECK(address(x) == buffer);
  const auto copy = x;
  assign_slice(x, 1, fill<int, Shape<1, 3>>(5));
  CHECK_FAILS(ValueError, "outside axis 0", assign_slice(x, 2, ones<int, Shape<1, 3>>()));
  check_close(x, {0, 1, 0, 5, 5, 5});
  check_close(copy, {0, 1, 0, 0, 1, 0});
}

TEST_CASE("append moves the elements only a logarithmic number of times") {
  Floats<steps, 2> log;
  int moves = 0;
  for (int i = 0; i < 4096; ++i) {
    const void* before = address(log);
    append(log, fill<float, Shape<1, 2>>(static_cast<float>(i)));
    moves += address(log) != before ? 1 : 0;
  }
  CHECK((moves <= 13 && log.dim(0) == 4096 && log.at(1234, 1) == 1234));
}

TEST_CASE("two tensors that share spare room do not append over each other") {
  auto a = counting<int, Shape<dynamic>>(2);
  append(a, vector_of({2}));
  auto b = a;
  append(a, vector_of({7}));
  append(b, vector_of({8}));
  append(b, b);
  check_close(a, {0, 1, 2, 7});
  check_close(b, {0, 1, 2, 8, 0, 1, 2, 8});
}

TEST_CASE("structural gradients match finite differences") {
  const auto x = sample<3, 2>(1);
  check_gradients([](const auto& t) { return broadcast_to<Shape<2, 3, 4, 2>>(expand_dims<1>(t)); },
                  x);
  check_gradients(
      [](const auto& t) { return transpose<2, 0, 1>(expand_dims<0>(t) * expand_dims<1>(t)); }, x);
  check_gradients([](const auto& t) { return concat<1>(t, slice<1>(t, 1, 1), t * t); }, x);
  check_gradients(
      [](const auto& t) { return gather(t, vector_of({2, 0, 2})) * gather(t, scalar(1)); }, x);
  check_gradients(
      [](const auto& t) {
        auto y = with_dim<0, dynamic>(t);
        assign_slice(y, 1, square(slice<0>(t, 0, 1)));
        append(y, t);
        return y;
      },
      x);
}
