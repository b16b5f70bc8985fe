#include "support/test.hpp"

namespace {

using Words = std::vector<std::string>;

template <class T>
T parsed(const char* text) {
  return string_to_number<T>(scalar(text)).item();
}

}  // namespace

TEST_CASE("splitting keeps empty fields, but not between runs of whitespace") {
  CHECK(string_split(scalar("#2"), "#").pieces.to_vector() == Words{"", "2"});
  const auto [pieces, counts] =
      string_split(constant<std::string, Shape<1, 3>>({" a \t b\r\n", "", "c"}));
  CHECK(pieces.to_vector() == Words{"a", "b", "c"});
  CHECK(has_type<Tensor<Index, Shape<1, 3>>>(counts));
  CHECK(counts.to_vector() == std::vector<Index>{2, 0, 1});
}

TEST_CASE("string ops take any shape") {
  CHECK(string_strip(scalar("\v a b\f")).item() == "a b");
  const auto grid = fill<std::string, Shape<batch, 1, 2>>(" x", 3);
  CHECK(has_type<Tensor<std::string, Shape<batch, 1, 2>>>(string_strip(grid)));
  CHECK(string_join("=", scalar("k"), string_strip(grid)).at(2, 0, 1) == "k=x");
  CHECK_FAILS(ValueError, "at least 1 bucket", string_to_hash_bucket(grid, 0));
}

TEST_CASE("numbers are read up to the edges of their dtype") {
  CHECK(parsed<std::uint64_t>("18446744073709551615") == ~std::uint64_t{0});
  CHECK(parsed<std::int8_t>("-128") == -128);
  CHECK(parsed<float>("-0x1.8p1") == -3);
  CHECK(parsed<float>("1e-40") == 1e-40F);
  CHECK(parsed<float>("0.001e50") == inf);
  CHECK(parsed<float>("1000e-60") == 0);
  CHECK(parsed<double>("-1e99999999999999999999") == -inf);
  CHECK(parsed<float16>("0.5") == 0.5F);
  CHECK_FAILS(ValueError, R"("128" at position 0 is not a valid int8)", parsed<std::int8_t>("128"));
  CHECK_FAILS(ValueError, "not a valid uint32", parsed<std::uint32_t>("-1"));
  CHECK_FAILS(ValueError, R"("1\n2")", parsed<float>("1\n2"));
  for (const char* text : {"0x", "0xinf", "+-1", "0x-1", "."}) {
    CHECK_FAILS(ValueError, "not a valid", parsed<float>(text));
  }
}
