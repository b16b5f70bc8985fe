#include "support/test.hpp"

TEST_CASE("a sum over each axis equals plain loops") {
  const Threads threads(3);
  for (const auto& [outer, length, inner] :
       {std::array<Index, 3>{2, 3, 5}, {3, 300, 17}, {2, 5, 4100}, {1, 70'001, 1}, {3, 0, 2}}) {
    const auto x = cast<float>(random_integers<int, Shape<dynamic, dynamic, dynamic>>(
        Generator(1), 9, outer, length, inner));
    const auto plain = [&, length = length, inner = inner](Index count, auto place) {
      std::vector<double> sums(static_cast<std::size_t>(count));
      for (Index n = 0; const float value : x.values()) {
        sums[static_cast<std::size_t>(place(n / inner / length, n / inner % length, n % inner))] +=
            value;
        ++n;
      }
      return sums;
    };
    const Index rows = length;
    const Index columns = inner;
    check_close(sum<0>(x),
                plain(rows * columns, [=](Index, Index j, Index k) { return j * columns + k; }), 0);
    check_close(sum<1>(x),
                plain(outer * columns, [=](Index i, Index, Index k) { return i * columns + k; }),
                0);
    check_close(sum<2>(x),
                plain(outer * rows, [=](Index i, Index j, Index) { return i * rows + j; }), 0);
    check_close(sum<0, 2>(x), plain(rows, [](Index, Index j, Index) { return j; }), 0);
    check_close(sum(x), plain(1, [](Index, Index, Index) { return 0; }), 0);
  }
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
