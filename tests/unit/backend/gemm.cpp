#include "support/test.hpp"

namespace {

struct Sizes {
  Index batch;
  Index rows;
  Index columns;
  Index depth;
};

/// Small integers, whose products and sums are exact in every dtype and order.
template <class T>
std::vector<T> small_integers(Generator& generator, Index count) {
  return cast<T>(random_integers<int, Shape<dynamic>>(generator, 7, count) - 3).to_vector();
}

template <class T>
std::vector<T> by_plain_loops(const detail::Product<T>& p) {
  std::vector<T> result;
  for (Index matrix = 0; matrix < p.batch; ++matrix) {
    const T* a = p.a + matrix * p.rows * p.depth;
    const T* b = p.b + matrix * p.depth * p.columns;
    for (Index cell = 0; cell < p.rows * p.columns; ++cell) {
      const Index i = cell / p.columns;
      const Index j = cell % p.columns;
      T total = p.bias != nullptr ? p.bias[j] : T{};
      for (Index k = 0; k < p.depth; ++k) {
        total += a[p.transpose_a ? k * p.rows + i : i * p.depth + k] *
                 b[p.transpose_b ? j * p.depth + k : k * p.columns + j];
      }
      result.push_back(total);
    }
  }
  return result;
}

template <class T>
void check_product(Generator& generator, Sizes sizes) {
  const auto [count, rows, columns, depth] = sizes;
  const auto a = small_integers<T>(generator, count * rows * depth);
  const auto b = small_integers<T>(generator, count * depth * columns);
  const auto bias = small_integers<T>(generator, columns);
  for (int variant = 0; variant < 4; ++variant) {
    std::vector<T> result(static_cast<std::size_t>(count * rows * columns), T{99});
    const detail::Product<T> product{
        a.data(),      b.data(), variant % 3 == 0 ? bias.data() : nullptr,
        result.data(), count,    rows,
        columns,       depth,    variant % 2 == 1,
        variant >= 2};
    gemm(detail::On<Cpu>{}, product);
    INFO(fmt::format("{} of {} x {} x {}, variant {}", count, rows, depth, columns, variant));
    CHECK((result == by_plain_loops(product)));
  }
}

}  // namespace

TEMPLATE_TEST_CASE("a product equals plain loops at every edge of a tile", "", float, double, int) {
  Generator generator(1);
  for (const Index rows : {0, 1, 2, 3, 5, 6, 7, 13}) {
    for (const Index columns :
         {0, 1, 2, 3, 4, 5, 8, 10, 16, 17, 31, 45, 64, 71, 90, 100, 125, 150}) {
      for (const Index depth : {0, 1, 7, 8, 21}) {
        check_product<TestType>(generator, {1, rows, columns, depth});
      }
    }
  }
}

TEMPLATE_TEST_CASE("a product of few columns equals plain loops", "", float, double) {
  Generator generator(3);
  for (const Index rows : {8, 16, 17, 64, 77, 1500}) {
    for (const Index columns : {1, 2, 3, 4, 7, 8}) {
      for (const Index depth : {16, 67})
        check_product<TestType>(generator, {2, rows, columns, depth});
    }
  }
  check_product<TestType>(generator, {1, 130, 2, 1700});
}

TEMPLATE_TEST_CASE("a product equals plain loops across blocks and threads", "", float, double) {
  Generator generator(2);
  for (const int count : {1, 3}) {
    const Threads threads(count);
    for (const Sizes sizes : {Sizes{1, 23, 301, 811}, Sizes{1, 301, 83, 57}, Sizes{1, 130, 5, 900},
                              Sizes{1, 1, 523, 301}, Sizes{2, 41, 97, 66}, Sizes{7, 50, 33, 40},
                              Sizes{1, 90, 80, 801}}) {
      check_product<TestType>(generator, sizes);
    }
  }
}
