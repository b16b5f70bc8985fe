// Tensors of more than 2^31 elements, at one byte each. This suite is optimised.

#include "support/test.hpp"

TEST_CASE("ops reach past element 2^31") {
  constexpr Index rows = (Index{1} << 16) + 3;
  constexpr Index columns = Index{1} << 15;
  constexpr Index last = rows - 1;
  auto x = zeros<std::uint8_t, Shape<batch, columns>>(rows);
  REQUIRE(x.size() > Index{1} << 31);
  assign_slice(x, last, cast<std::uint8_t>(one_hot<bool, columns>(vector_of({columns - 2}))));
  x += ones<std::uint8_t, Shape<columns>>();

  CHECK(x.at(last, columns - 2) == 2);
  CHECK(x.at(last, columns - 1) == 1);
  CHECK(reduce_max(x).item() == 2);
  CHECK(reduce_max<1>(x).at(last) == 2);
  CHECK(sum<0>(x).at(columns - 2) == (rows + 1) % 256);
  CHECK(argmax(reshape<Shape<dynamic>>(x)).item() == x.size() - 2);
  CHECK(gather(reshape<Shape<dynamic>>(x), scalar(x.size() - 2)).item() == 2);
  CHECK(strided_slice(x, Slice{.step = -1}, -2).at(0) == 2);
  CHECK(transpose(x).at(columns - 2, last) == 2);
  CHECK(concat<0>(slice<0>(x, 0, 1), x).at(rows, columns - 2) == 2);
}
