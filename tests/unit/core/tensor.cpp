#include <sstream>

#include "support/test.hpp"

TEST_CASE("a tensor is row-major and knows its sizes") {
  const auto x = counting<int, Shape<batch, 3>>(2);
  CHECK((x.dim(0) == 2 && x.dim(-1) == 3 && x.size() == 6 && x.at(1, 0) == 3));
  CHECK_FAILS(ValueError, "at: index [2, 0] is outside [2, 3]", x.at(2, 0));
  CHECK_FAILS(ValueError, "index [0, -1]", x.at(0, -1));
  CHECK_FAILS(ValueError, "no axis 2 in [2, 3]", x.dim(2));
  CHECK_FAILS(ShapeError, "item: expected 1 value, but [2] holds 2",
              zeros<int, Shape<batch>>(2).item());
}

TEST_CASE("a default tensor is zeros, and empty along run-time dimensions") {
  CHECK(Floats<2>().to_vector() == std::vector{0.0F, 0.0F});
  CHECK(Floats<batch, 2>().dims() == std::array<Index, 2>{0, 2});
}

TEST_CASE("copies share their elements until one is written") {
  auto x = vector_of({1, 2});
  const auto copy = x;
  CHECK(address(copy) == address(x));
  x.mutate([](std::span<int> values) { values[0] = 9; });
  CHECK((x.at(0) == 9 && copy.at(0) == 1));

  const void* own = address(x);
  x.mutate([](std::span<int> values) { values[1] = 8; });
  CHECK(address(x) == own);
}

TEST_CASE("no copy can see a write in progress") {
  auto x = vector_of({1, 2});
  CHECK_FAILS(ValueError, "moved from", x.mutate([&](auto /*values*/) { return Tensor(x).at(0); }));
  CHECK(x.to_vector() == std::vector{1, 2});
}

TEST_CASE("an op reuses the buffer of an rvalue that nothing else holds") {
  auto x = ones<float, Shape<100>>();
  const void* buffer = address(x);
  auto y = tanh(squeeze<0>(expand_dims<0>(200 * softmax(std::move(x)))) + 1);
  CHECK(address(y) == buffer);

  const auto holder = y;
  const auto negated = -std::move(y);
  CHECK(address(negated) != buffer);
  check_close(mean(holder), {std::tanh(3.0)});
}

TEST_CASE("a result does not dangle") {
  const auto make = [] {
    const auto local = vector_of({1.0F, 2.0F});
    const float factor = 3;
    return local * factor;
  };
  const auto product = make();
  check_close(product, {3, 6});
}

TEST_CASE("sizes that are negative or too large are refused") {
  using Grid = Shape<dynamic, dynamic>;
  CHECK_FAILS(ShapeError, "zeros: a size is negative: [2, -1]", zeros<float, Grid>(2, -1));
  CHECK_FAILS(ShapeError, "past the limit", zeros<float, Grid>(Index{1} << 40, Index{1} << 40));
}

TEST_CASE("tensors print as nested lists") {
  CHECK(text(counting<std::int8_t, Shape<2, 2>>()) == "[[0, 1], [2, 3]]");
  CHECK(fmt::format("{:.2f}", vector_of<float16>({0.5F, 2})) == "[0.50, 2.00]");
  CHECK(text(scalar(1.5F)) == "1.5");
  CHECK(text(zeros<bool, Shape<2, 0>>()) == "[[], []]");
  CHECK(text(vector_of<std::string>({"a\"b", "\n"})) == R"(["a\"b", "\n"])");
  CHECK(text(vector_of<std::complex<float>>({{1, 2}, {0, -1}})) == "[1+2i, 0-1i]");
  CHECK(text(counting<int, Shape<2000>>()) == "[0, 1, 2, ..., 1997, 1998, 1999]");
  std::ostringstream out;
  out << vector_of({true, false});
  CHECK(out.str() == "[true, false]");
}
