#include "support/gradients.hpp"

TEST_CASE("reshape takes named sizes from its input, and copies nothing") {
  const auto x = counting<float, Shape<batch, 2, 3>>(4);
  const auto flat = reshape<Shape<batch, 6>>(x);
  CHECK((has_type<Floats<batch, 6>>(flat) && flat.dim(0) == 4 && address(flat) == address(x)));
  CHECK(reshape<Shape<batch, dynamic>>(x).dim(1) == 6);
  CHECK(reshape<Shape<dynamic, 3>>(x).dim(0) == 8);
  CHECK(reshape<Shape<batch, steps>>(x, 6).dim(1) == 6);
  CHECK(reshape<Shape<batch, steps>>(x, 4, 6).dim(1) == 6);
  CHECK(reshape<Shape<batch, dynamic>>(Floats<batch, 2, 3>()).dims() == std::array<Index, 2>{0, 6});
}

TEST_CASE("reshape refuses run-time sizes that do not fit") {
  const auto x = counting<float, Shape<batch, 6>>(4);
  CHECK_FAILS(ShapeError, "reshape: [4, 6] holds 24 values, but [2, 6] holds 12",
              reshape<Shape<2, 6>>(x));
  CHECK_FAILS(ShapeError, "[?, 5] holds 24 values", reshape<Shape<dynamic, 5>>(x));
  CHECK_FAILS(ShapeError, "negative", reshape<Shape<batch, dynamic>>(x, -2));
  CHECK_FAILS(ShapeError, "changes its size or place", reshape<Shape<batch, dynamic>>(x, 2, 12));
  CHECK_FAILS(ShapeError, "changes its size or place: [4, 6] to [2, 4, 3]",
              reshape<Shape<dynamic, batch, dynamic>>(x, 2, 3));
}

TEST_CASE("reshape does not reorder names") {
  using From = Shape<batch, steps, 8>;
  STATIC_REQUIRE(NamesKeepTheirPlace<From, Shape<batch, steps, 2, 4>>);
  STATIC_REQUIRE(!NamesKeepTheirPlace<From, Shape<steps, batch, 8>>);
  STATIC_REQUIRE(!NamesKeepTheirPlace<From, Shape<batch, 2, steps, 4>>);
  STATIC_REQUIRE(!NamesKeepTheirPlace<Shape<merged<batch, steps>>, Shape<steps, batch>>);
  STATIC_REQUIRE(!AllSizesKnown<Shape<batch, 8>, Shape<steps, 8>, 0>);
}

TEST_CASE("merged axes split only in their order") {
  const auto x = counting<float, Shape<batch, steps, 8>>(2, 3);
  const auto rows = merge_axes<0>(x);
  CHECK((has_type<Floats<merged<batch, steps>, 8>>(rows) && rows.dim(0) == 6));
  const auto back = split_axis<0, batch, steps>(rows, 2);
  CHECK((has_type<Floats<batch, steps, 8>>(back) && back.dims() == x.dims()));
  STATIC_REQUIRE(!SplitsInto<merged<batch, steps>, steps, batch>);
  CHECK_FAILS(ShapeError, "holds 6 values", split_axis<0, batch, steps>(rows, 4));
  CHECK_FAILS(ShapeError, "axis 0 of [6, 8] does not split into [2, 2]",
              split_axis<0, batch, steps>(rows, 2, 2));

  const auto heads = split_axis<-1, 2, 4>(x);
  CHECK((has_type<Floats<batch, steps, 2, 4>>(heads) && heads.at(0, 1, 1, 0) == 12));
  CHECK(has_type<Floats<batch, steps, 8>>(merge_axes<2>(heads)));
  CHECK(split_axis<1, steps, 2>(merge_axes<1>(heads)).dims() == heads.dims());
}

TEST_CASE("axes of size 1 are inserted and removed") {
  const auto x = counting<float, Shape<batch>>(3);
  CHECK(has_type<Floats<batch, 1>>(expand_dims<-1>(x)));
  CHECK(has_type<Floats<batch>>(squeeze<0>(expand_dims<0>(x))));
  CHECK((expand_dims<1>(x) * expand_dims<0>(x)).at(2, 2) == 4);
  CHECK_FAILS(ShapeError, "axis 0 of [3] is not of size 1", squeeze<0>(x));
}

TEST_CASE("dimensions are named, renamed and fixed") {
  const auto x = counting<float, Shape<dynamic, dynamic>>(2, 3);
  const auto named = with_shape<Shape<batch, 3>>(x);
  CHECK((has_type<Floats<batch, 3>>(named) && address(named) == address(x)));
  CHECK(has_type<Floats<dynamic, steps>>(with_dim<-1, steps>(x)));
  CHECK(has_type<Floats<2, 3>>(with_dim<0, 2>(named)));
  CHECK(has_type<Floats<steps, steps>>(rename_dim<batch, steps>(Floats<batch, batch>())));
  CHECK_FAILS(ShapeError, "with_dim: expected [5, 3], found [2, 3]", with_dim<0, 5>(named));
  CHECK_FAILS(ShapeError, "rename_dim: expected [5, 3]", rename_dim<batch, 5>(named));
  STATIC_REQUIRE(!ShapesAgree<Shape<batch, 3>, Shape<steps, 3>>);
}

TEST_CASE("gradients pass through changes of shape") {
  check_gradients(
      [](const auto& t) {
        const auto rows = with_dim<0, batch>(reshape<Shape<dynamic, 2>>(t));
        return merge_axes<0>(expand_dims<1>(rows) * expand_dims<2>(rows));
      },
      sample<2, 3>(1));
}
