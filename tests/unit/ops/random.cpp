#include <algorithm>
#include <map>

#include "support/test.hpp"

// Tolerances are about four standard errors.

TEST_CASE("uniform numbers have the right moments and stay below 1") {
  const auto x = random_uniform<double, Shape<100'001>>(Generator(1));
  check_close(mean(x), {0.5}, 0.0025);
  check_close(mean(x * x), {1.0 / 3}, 0.003);
  const auto coarse = random_uniform<bfloat16, Shape<10'000>>(Generator(1));
  CHECK((reduce_min(coarse).item() == 0 && reduce_max(coarse).item() == 255.0F / 256));
}

TEST_CASE("normal numbers have the right moments") {
  const auto x = random_normal<double, Shape<100'001>>(Generator(2));
  check_close(mean(x), {0}, 0.013);
  check_close(mean(square(x)), {1}, 0.009);
  check_close(mean(square(square(x))), {3}, 0.031);
}

TEST_CASE("random integers cover their range") {
  const auto x = random_integers<std::uint8_t, Shape<dynamic>>(Generator(3), 256, 10'000);
  CHECK((reduce_min(x).item() == 0 && reduce_max(x).item() == 255));
  CHECK_FAILS(ValueError, "[0, 257) is empty or does not fit in uint8",
              random_integers<std::uint8_t, Shape<>>(257));
  CHECK_FAILS(ValueError, "[0, 0)", random_integers<int, Shape<>>(0));
}

TEST_CASE("all permutations are equally likely") {
  Generator generator(4);
  std::map<std::vector<Index>, int> counts;
  for (int i = 0; i < 6000; ++i) ++counts[random_permutation(generator, 3).to_vector()];
  CHECK(counts.size() == 6);
  for (const auto& [order, count] : counts) {
    CHECK(std::ranges::is_permutation(order, std::array<Index, 3>{0, 1, 2}));
    CHECK(std::abs(count - 1000) < 116);
  }
}
