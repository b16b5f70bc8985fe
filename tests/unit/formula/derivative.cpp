#include "support/test.hpp"

namespace {

namespace formula = detail::formula;
using formula::Argument;
using formula::Call;
using formula::call;

constexpr Argument<0> x;
constexpr Argument<1> y;

template <int Position, class Node>
using Slope = decltype(formula::gradient<Position, 2, false>(std::declval<Node>()));

using Result = Argument<2>;
using Seed = Argument<3>;

template <class Factor, class Product>
using UnlessZero = Call<formula::UnlessZero, Factor, Product>;

}  // namespace

TEST_CASE("a derivative is simplified") {
  using Sum = decltype(call<formula::Add>(x, y));
  using Product = decltype(call<formula::Multiply>(x, y));
  STATIC_REQUIRE(std::is_same_v<Slope<0, Sum>, Seed>);
  STATIC_REQUIRE(
      std::is_same_v<
          Slope<0, Product>,
          UnlessZero<Seed, UnlessZero<Argument<1>, Call<formula::Multiply, Seed, Argument<1>>>>>);
  STATIC_REQUIRE(std::is_same_v<Slope<1, decltype(call<formula::Tanh>(x))>, formula::Zero>);
}

TEST_CASE("a derivative reads the result and does not compute it again") {
  using Exponential = decltype(call<formula::Exp>(call<formula::Add>(x, y)));
  STATIC_REQUIRE(std::is_same_v<Slope<0, Exponential>,
                                UnlessZero<Seed, Call<formula::Multiply, Seed, Result>>>);
}

TEST_CASE("a built-in function may state its own derivative") {
  STATIC_REQUIRE(Slope<0, decltype(call<formula::Relu>(x))>::uses == (Result::uses | Seed::uses));
  // The slope of 1 / (1 + exp(-x)) as written is inf / inf here.
  const auto far_left = vector_of({-1000.0F});
  check_close(grad([](const auto& t) { return sum(sigmoid(t)); }, far_left), {0});
}
