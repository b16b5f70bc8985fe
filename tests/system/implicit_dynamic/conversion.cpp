// A program of its own, since the switch holds for a whole program.

#define TFDSL_IMPLICIT_DYNAMIC

#include "support/test.hpp"

namespace {

Floats<dynamic, 3> forgotten(const Floats<batch, 3>& x) { return 2 * x; }
Index rows_of(const Floats<dynamic, dynamic>& x) { return x.dim(0); }
bool is_static(const Floats<2, 3>& /*x*/) { return true; }
bool is_static(const Floats<dynamic, 3>& /*x*/) { return false; }

}  // namespace

TEST_CASE("a size or a name converts to dynamic, and nothing converts back") {
  const auto x = ones<float, Shape<batch, 3>>(5);
  Floats<dynamic, dynamic> y = forgotten(x);
  CHECK(y.at(4, 2) == 2);
  y = x;
  CHECK(address(y) == address(x));
  CHECK(rows_of(Floats<7, 1>()) == 7);
  CHECK(is_static(Floats<2, 3>()));
  CHECK_FALSE(is_static(Floats<4, 3>()));
  STATIC_REQUIRE(!std::is_convertible_v<Floats<dynamic>, Floats<3>>);
  STATIC_REQUIRE(!std::is_convertible_v<Floats<3>, Floats<batch>>);
  STATIC_REQUIRE(!std::is_convertible_v<Floats<3>, Floats<dynamic, dynamic>>);
}
