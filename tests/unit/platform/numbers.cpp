#include "support/test.hpp"

TEST_CASE("the high half of a product keeps every carry") {
  constexpr std::uint64_t most = std::numeric_limits<std::uint64_t>::max();
  STATIC_REQUIRE(detail::high_product(most, most) == most - 1);
  STATIC_REQUIRE(detail::high_product(most, 1) == 0);
  STATIC_REQUIRE(detail::high_product(1ULL << 63U, 6) == 3);
  // (2^64 - 1) (2^32 + 1) = 2^96 + 2^64 - 2^32 - 1
  STATIC_REQUIRE(detail::high_product(most, (1ULL << 32U) + 1) == 1ULL << 32U);
}

TEST_CASE("a float is read as far as it goes, and takes no space, plus or prefix") {
  const auto read = [](std::string_view digits) {
    double value = 7;
    const char* const first = std::to_address(digits.begin());
    const auto [stop, error] = detail::number_from_chars(first, first + digits.size(), value);
    return fmt::format("{} {} {}", value, stop - first, error == std::errc{});
  };
  CHECK(read("-1.5e2,3") == "-150 6 true");
  CHECK(read("0x10") == "0 1 true");
  CHECK(read("5e-324") == "5e-324 6 true");
  CHECK(read("1e999") == "7 5 false");
  for (const char* bad : {"", " 1", "+1", "-", ".", "e5"}) CHECK(read(bad) == "7 0 false");
}

TEST_CASE("in a 32-bit program, a size past the address space is refused") {
  if constexpr (sizeof(void*) == 4) {
    CHECK_FAILS(ShapeError, "1073741825 elements of float32 is past the limit of 2^31 bytes",
                zeros<float, Shape<dynamic>>((Index{1} << 30U) + 1));
    CHECK_FAILS(ShapeError, "in a 32-bit program",
                ones<double, Shape<dynamic, dynamic>>(1 << 16, 1 << 16));
  }
}
