#include "support/test.hpp"

namespace {

template <class A, class B, class Result>
constexpr bool gives =
    std::is_same_v<BroadcastShape<A, B>, Result> && std::is_same_v<BroadcastShape<B, A>, Result>;

template <auto... Dims>
concept IsShape = requires { typename Shape<Dims...>; };

template <auto Rows, auto Columns>
Floats<Columns, Rows> flipped(const Floats<Rows, Columns>& x) {
  return transpose(x);
}

}  // namespace

TEST_CASE("dimensions broadcast by what their types know") {
  STATIC_REQUIRE(gives<Shape<1>, Shape<batch>, Shape<batch>>);
  STATIC_REQUIRE(gives<Shape<1>, Shape<dynamic>, Shape<dynamic>>);
  STATIC_REQUIRE(gives<Shape<1, 0>, Shape<3, 1>, Shape<3, 0>>);
  STATIC_REQUIRE(gives<Shape<batch>, Shape<batch>, Shape<batch>>);
  STATIC_REQUIRE(gives<Shape<batch>, Shape<5>, Shape<5>>);
  STATIC_REQUIRE(gives<Shape<dynamic, dynamic>, Shape<batch, 5>, Shape<batch, 5>>);
  STATIC_REQUIRE(gives<Shape<dynamic>, Shape<dynamic>, Shape<dynamic>>);
  STATIC_REQUIRE(gives<Shape<batch, steps, steps>, Shape<steps>, Shape<batch, steps, steps>>);
  STATIC_REQUIRE(!(Broadcastable<Shape<2>, Shape<3>> || Broadcastable<Shape<batch>, Shape<steps>>));
}

TEST_CASE("a column does not meet a vector") {
  STATIC_REQUIRE(!Broadcastable<Shape<batch, 1>, Shape<batch>>);
  STATIC_REQUIRE(!Broadcastable<Shape<5>, Shape<5, 1>>);
  STATIC_REQUIRE(gives<Shape<5, 1>, Shape<1, 5>, Shape<5, 5>>);
  STATIC_REQUIRE(gives<Shape<1, 1>, Shape<5>, Shape<1, 5>>);
  STATIC_REQUIRE(Broadcastable<Shape<dynamic, 1>, Shape<dynamic>>);
}

TEST_CASE("a dimension is a size, a name or dynamic") {
  STATIC_REQUIRE(IsShape<> && IsShape<0, 3U, batch, dynamic> && IsShape<1, 1, 1, 1, 1, 1, 1, 1>);
  STATIC_REQUIRE(!(IsShape<-1> || IsShape<true> || IsShape<Cpu{}> || IsShape<UINT64_MAX>));
  STATIC_REQUIRE(!IsShape<1, 1, 1, 1, 1, 1, 1, 1, 1>);
  STATIC_REQUIRE(dimension<Shape<batch, 3'000'000'000>, -1> == 3'000'000'000);
}

TEST_CASE("a constexpr std::size_t is a dimension") {
  constexpr std::size_t width = 3;
  const Floats<batch, width> x = ones<float, Shape<batch, width>>(2);
  const Floats<batch, 3> same = x;
  CHECK(has_type<Floats<batch, 3>>(x + same));
  CHECK(has_type<Floats<batch, 3>>(nn::Dense<float, width, width>()(x)));
  STATIC_REQUIRE(!std::is_convertible_v<Floats<batch, 3>, Floats<steps, 3>>);
  STATIC_REQUIRE(!std::is_convertible_v<Floats<3>, Floats<4>>);
}

TEST_CASE("a function can be generic over its dimensions") {
  CHECK(has_type<Floats<3, batch>>(flipped(zeros<float, Shape<batch, 3>>(2))));
  CHECK(flipped(zeros<float, Shape<dynamic, steps>>(2, 5)).dims() == std::array<Index, 2>{5, 2});
}
