#include <sstream>

#include "support/test.hpp"

TEST_CASE("an AnyTensor is checked when it is given a type") {
  const auto x = counting<float, Shape<2, 3>>();
  const AnyTensor any = x;
  CHECK((any.dtype() == DataType::float32 && any.rank() == 2 && any.dim(-1) == 3));
  CHECK(address(any.as<Floats<batch, 3>>()) == address(x));
  CHECK_FAILS(ValueError, "as: expected float64, found float32", any.as<Doubles<2, 3>>());
  CHECK_FAILS(ShapeError, "as: expected [?, 4], found [2, 3]", any.as<Floats<batch, 4>>());
  CHECK_FAILS(ShapeError, "as: expected [?], found [2, 3]", any.as<Floats<dynamic>>());
}

TEST_CASE("visit goes from a run-time dtype to typed code") {
  const auto describe = []<class T>(const TensorData<T>& data) {
    return fmt::format("{} {}", sizeof(T), data.values().back());
  };
  CHECK(visit<TypeList<float, double>>(describe, AnyTensor(vector_of({1.0, 2.5}))) == "8 2.5");
  CHECK(visit<std::int16_t, float>(describe, AnyTensor(scalar<std::int16_t>(7))) == "2 7");
  CHECK_FAILS(ValueError, "visit: bool is not one of float32, float64",
              visit<TypeList<float, double>>(describe, AnyTensor(scalar(true))));
}

TEST_CASE("an AnyTensor and its shape print") {
  const AnyTensor any = vector_of<std::string>({"a", "b"});
  std::ostringstream out;
  out << any << any.shape();
  CHECK(out.str() == R"(["a", "b"][2])");
}

TEST_CASE("a run-time shape may have unknown sizes or an unknown rank") {
  const auto rows = PartialShape::of<Shape<batch, 3>>();
  const auto anything = PartialShape::unknown_rank();
  CHECK((text(rows) == "[?, 3]" && text(anything) == "<unknown rank>" &&
         text(PartialShape()) == "[]"));
  CHECK((rows.rank() == 2 && !rows.dim(0) && rows.dim(1) == 3 && !rows.size()));
  CHECK((!anything.rank() && !anything.dim(5) && !anything.is_fully_known()));
  CHECK(anything != PartialShape());

  CHECK(rows.merge({2, PartialShape::unknown}).size() == 6);
  CHECK((anything.merge(rows) == rows && rows.merge(anything) == rows));
  CHECK(!rows.is_compatible_with({3}));
  CHECK_FAILS(ShapeError, "[?, 3] and [2, 4] are not compatible", rows.merge({2, 4}));
  CHECK_FAILS(ShapeError, "below -1: [-2]", PartialShape{-2});
  CHECK_FAILS(ShapeError, "rank 9 is past the limit of 8", PartialShape(std::vector<Index>(9, 1)));
}
