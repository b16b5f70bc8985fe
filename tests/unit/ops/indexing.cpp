#include "support/test.hpp"

namespace {

constexpr Index most = std::numeric_limits<Index>::max();
constexpr Index least = std::numeric_limits<Index>::min();

}  // namespace

TEST_CASE("array ops keep what the types know") {
  const auto x = counting<float, Shape<batch, 6, steps>>(2, 4);
  CHECK(has_type<Floats<batch, 9, steps>>(pad<1, 1, 2>(x)));
  CHECK(has_type<Floats<dynamic, 6, steps>>(pad<0, 1, 2>(x)));
  CHECK(has_type<Floats<batch, 18, steps>>(tile<1, 3>(x)));
  CHECK(has_type<Floats<batch, dynamic>>(strided_slice(x, whole_axis, -1, Slice{.step = 2})));
  CHECK(has_type<Floats<6, steps>>(strided_slice(x, 1)));
  CHECK(has_type<Floats<batch, 6, steps, 2>>(stack<-1>(x, with_dim<0, dynamic>(x))));
  CHECK(has_type<Floats<dynamic, batch, 6, steps>>(stack(std::vector{x, x})));
  CHECK(has_type<std::array<Floats<batch, 2, steps>, 3>>(split<1, 3>(x)));
  CHECK(has_type<std::array<Floats<batch, steps>, 6>>(unstack<1>(x)));
  CHECK(has_type<std::vector<Floats<batch, 6>>>(unstack<-1>(x)));
  CHECK(has_type<Floats<batch, 2, steps>>(gather<1>(x, vector_of({0, 5}))));
  CHECK(has_type<Floats<batch, 6, 1>>(
      take_along_axis<2>(x, zeros<int, Shape<dynamic, dynamic, 1>>(2, 6))));
  CHECK(has_type<Floats<dynamic, steps>>(boolean_mask(x, ones<bool, Shape<batch, 6>>(2))));
  CHECK(has_type<Floats<batch, 6, 3>>(top_k<3>(x).values));
  CHECK(has_type<Floats<10, batch>>(one_hot<float, 10, 0>(zeros<int, Shape<batch>>(2))));
  CHECK(has_type<Floats<steps, batch>>(einsum<"bct,c->tb">(x, ones<float, Shape<dynamic>>(6))));
  CHECK(has_type<Floats<batch, 6, 6>>(einsum<"...it, ...jt">(x, x)));
  CHECK(has_type<Floats<batch, 24>>(reshape<Shape<batch, 24>>(x)));
  CHECK(reshape<Shape<dynamic, dynamic>>(x, -1, 3).dim(0) == 16);
}

TEST_CASE("a strided slice takes any bounds and steps, as Python does") {
  const auto x = counting<int, Shape<5>>();
  const auto cut = [&](const Slice& slice) { return strided_slice(x, slice).to_vector(); };
  CHECK(cut({.begin = -2}) == std::vector{3, 4});
  CHECK(cut({.end = 1, .step = -2}) == std::vector{4, 2});
  CHECK(cut({least, most, most}) == std::vector{0});
  CHECK(cut({most, least, least}) == std::vector{4});
  CHECK(cut({3, 1, 1}).empty());
  CHECK_FAILS(ValueError, "index -6 is outside axis 0 of [5]", strided_slice(x, -6));
  CHECK_FAILS(ValueError, "is outside axis 0", strided_slice(x, ~std::size_t{0}));
}

TEST_CASE("a bad index is an error that names it") {
  const auto x = counting<float, Shape<2, 3>>();
  const auto row = ones<float, Shape<1, 3>>();
  CHECK_FAILS(ValueError, "gather: index 3 at position 1 is outside [0, 3)",
              gather<1>(x, vector_of({0, 3})));
  CHECK_FAILS(ValueError, "scatter: index -1", scatter(x, vector_of({-1}), row));
  CHECK_FAILS(ValueError, "scatter_add: index 2", scatter_add(x, vector_of({2}), row));
  CHECK_FAILS(ValueError, "put_along_axis: index 2",
              put_along_axis<0>(x, fill<int, Shape<1, 3>>(2), row));
  CHECK_FAILS(ValueError, "segment id",
              unsorted_segment_sum(x, vector_of<std::uint64_t>({0, ~std::uint64_t{0}}), 2));
  CHECK_FAILS(ValueError, "dynamic_stitch: index -1",
              dynamic_stitch(std::array{vector_of({-1})}, std::array{row}));
  CHECK_FAILS(ValueError, "2 tensors of indices for 1",
              dynamic_stitch(std::vector(2, vector_of({0})), std::array{row}));
  CHECK_FAILS(ValueError, "stack: the list of tensors is empty", stack(std::vector<Floats<2>>()));
  const auto rows = [](Index count) { return zeros<float, Shape<dynamic, 3>>(count); };
  CHECK_FAILS(ShapeError, "shard 0 must have 2, not 1",
              embedding_lookup(std::array{rows(1), rows(2)}, scalar(0)));
  CHECK_FAILS(ShapeError, "updates must have sizes [1, 3], not [2, 3]",
              scatter(x, vector_of({0}), rows(2)));
  CHECK_FAILS(ShapeError, "einsum: 'i' is 2 in [2, 3], but 4 in [4, 3]",
              einsum<"ij,ij">(x, rows(4)));
}

TEST_CASE("sizes that overflow are refused") {
  const auto x = ones<float, Shape<4, 4>>();
  CHECK_FAILS(ShapeError, "tile: ", tile<0>(x, most));
  CHECK_FAILS(ShapeError, "tile: ", tile<0>(zeros<float, Shape<4, 0>>(), Index{1} << 62));
  CHECK_FAILS(ValueError, "pad: ", pad<0>(x, most, most));
  CHECK_FAILS(ShapeError, "pad: ", pad<0>(x, Index{1} << 41, 0));
  CHECK_FAILS(ShapeError, "one_hot: ", one_hot<float, dynamic>(vector_of({0, 1}), most));
  CHECK_FAILS(ShapeError,
              "unsorted_segment_sum: ", unsorted_segment_sum(x, zeros<int, Shape<4>>(), most));
  CHECK_FAILS(ShapeError, "range: ", range<Index>(least, most));
  CHECK_FAILS(ShapeError, "range: ", range<float>(0, inf));
  CHECK_FAILS(ValueError, "range: ", range<float>(0, not_a_number));
  CHECK(range<Index>(most, least, least).to_vector() == std::vector<Index>{most, -1});
}

TEST_CASE("NaN sorts as the largest") {
  const auto x = vector_of({1.0F, not_a_number, inf, -2.0F, not_a_number});
  CHECK(argsort(x).to_vector() == std::vector<Index>{3, 0, 2, 1, 4});
  CHECK(top_k<3>(x).indices.to_vector() == std::vector<Index>{1, 4, 2});
}

TEST_CASE("strings are scattered, padded and masked as numbers are") {
  const auto words = vector_of<std::string>({"a", "b", "c"});
  using Words = std::vector<std::string>;
  CHECK(scatter(words, vector_of({2, 2}), vector_of<std::string>({"x", "y"})).to_vector() ==
        Words{"a", "b", "y"});
  CHECK(pad<0, 1, 0>(reverse(words), "-").to_vector() == Words{"-", "c", "b", "a"});
  CHECK(tril(stack(words, words)).to_vector() == Words{"a", "", "", "a", "b", ""});
  CHECK(dynamic_stitch(std::array{vector_of({3, 0, 1})}, std::array{words}).to_vector() ==
        Words{"b", "c", "", "a"});
}

TEST_CASE("a causal mask is the lower triangle of ones") {
  const auto mask = tril(ones<bool, Shape<steps, steps>>(3, 3));
  CHECK(text(cast<int>(mask)) == "[[1, 0, 0], [1, 1, 0], [1, 1, 1]]");
  CHECK(sum(cast<int>(triu(mask, least))).item() == 6);
}

TEST_CASE("the gradient of a running product is right at zeros") {
  const auto total = [](const auto& x) { return sum(cumprod(x)); };
  check_close(grad(total, vector_of({2.0, 0.0, 3.0})), {1, 8, 0}, 0);
}
