#include "support/test.hpp"

namespace {

void check_sums(Index outer, Index rows, Index columns) {
  const auto x = cast<float>(random_integers<int, Shape<dynamic, dynamic, dynamic>>(
      Generator(1), 9, outer, rows, columns));
  // Adds each element (i, j, k) to the sum at i * a + j * b + k * c.
  const auto plain = [&](Index count, Index a, Index b, Index c) {
    std::vector<double> sums(static_cast<std::size_t>(count));
    for (Index n = 0; const float value : x.values()) {
      const Index place = n / columns / rows * a + n / columns % rows * b + n % columns * c;
      sums[static_cast<std::size_t>(place)] += value;
      ++n;
    }
    return sums;
  };
  check_close(sum<0>(x), plain(rows * columns, 0, columns, 1), 0);
  check_close(sum<1>(x), plain(outer * columns, columns, 0, 1), 0);
  check_close(sum<2>(x), plain(outer * rows, rows, 1, 0), 0);
  check_close(sum<0, 2>(x), plain(rows, 0, 1, 0), 0);
  check_close(sum(x), plain(1, 0, 0, 0), 0);
}

}  // namespace

TEST_CASE("a sum over each axis equals plain loops") {
  const Threads threads(3);
  check_sums(2, 3, 5);
  check_sums(3, 300, 17);
  check_sums(9, 5, 4100);
  check_sums(1, 70'001, 1);
  check_sums(3, 0, 2);
}

TEST_CASE("a long sum of floats stays accurate") {
  const auto tenths = fill<float, Shape<dynamic, 2>>(0.1F, 2'000'000);
  check_close(mean(tenths), {0.1}, 1e-6);
  check_close(mean<0>(tenths), {0.1, 0.1}, 1e-6);
}

TEST_CASE("a NaN wins a maximum wherever it falls in a packet") {
  for (std::size_t place = 0; place < 45; ++place) {
    auto x = ones<float, Shape<45>>();
    x.mutate([&](auto values) { values[place] = not_a_number; });
    CHECK(std::isnan(reduce_max(x).item()));
    CHECK(std::isnan(reduce_min<0>(reshape<Shape<5, 9>>(x)).at(place % 9)));
  }
}
