#include "support/test.hpp"

namespace {

enum class Taken { any, three, four, any_size };

Taken by_type(const AnyTensor& /*x*/) { return Taken::any; }
Taken by_type(const Floats<4>& /*x*/) { return Taken::four; }
Taken by_type(const Floats<dynamic>& /*x*/) { return Taken::any_size; }

Taken by_size(const Floats<3UL>& /*x*/) { return Taken::three; }
Taken by_size(const Floats<4UL>& /*x*/) { return Taken::four; }
Taken by_size(const Floats<dynamic>& /*x*/) { return Taken::any_size; }

}  // namespace

TEST_CASE("a conversion that is refused does not make a call ambiguous") {
  auto three = zeros<float, Shape<3>>();
  const auto any_size = with_shape<Shape<dynamic>>(three);
  CHECK(by_type(three) == Taken::any);
  CHECK(by_type(relu(three)) == Taken::any);
  CHECK(by_type(Floats<4>()) == Taken::four);
  CHECK(by_type(any_size) == Taken::any_size);
  CHECK(by_size(three) == Taken::three);
  CHECK(by_size(Floats<4>()) == Taken::four);
  CHECK(by_size(any_size) == Taken::any_size);
}

TEST_CASE("a refused conversion is visible to a constraint") {
  STATIC_REQUIRE(!std::is_constructible_v<Floats<3, 2>, Floats<2, 3>>);
  STATIC_REQUIRE(!std::is_convertible_v<Floats<dynamic>, Floats<3>>);
  STATIC_REQUIRE(!std::is_convertible_v<Doubles<3>, Floats<3>>);
  STATIC_REQUIRE(!std::is_convertible_v<Floats<3>, Tensor<float, Shape<3>, Cuda>>);
  STATIC_REQUIRE(!std::is_assignable_v<Floats<3>&, Floats<dynamic>>);
  STATIC_REQUIRE(!std::is_assignable_v<Floats<batch>&, Floats<steps>>);
  STATIC_REQUIRE(
      std::is_convertible_v<Tensor<std::string, Shape<3>>, Tensor<std::string, Shape<3UL>>>);
}

TEST_CASE("assignment forgets a size or a name, and keeps the elements and the gradient") {
  const auto x = counting<float, Shape<batch, 3>>(2);
  Floats<dynamic, dynamic> y;
  y = x;
  CHECK(y.dims() == x.dims());
  CHECK(address(y) == address(x));
  const auto loss = [](const auto& t) {
    Floats<dynamic, 3> rows;
    rows = 2 * t;
    return sum(rows);
  };
  check_close(grad(loss, x), std::vector<double>(6, 2));
}
