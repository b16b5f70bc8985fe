#pragma once

#include <array>
#include <functional>

#include "support/test.hpp"

template <class T>
using Cube = Tensor<T, Shape<dynamic, dynamic, dynamic>>;
using Place = std::array<Index, 3>;

/// Seeded sizes and values.
class Draws {
 public:
  explicit Draws(std::uint64_t seed) : generator(seed) {}

  Index below(Index bound) { return random_integers<Index, Shape<>>(generator, bound).item(); }

  /// Empty, one, and on both sides of a packet.
  Index size() {
    return std::array<Index, 9>{0, 1, 1, 2, 3, 5, 8, 9, 17}.at(static_cast<std::size_t>(below(9)));
  }

  /// Whole numbers of one digit, whose sums are exact in any order.
  template <class T, class S>
  auto whole(auto... sizes) {
    return cast<T>(random_integers<int, S>(generator, 19, sizes...) - 9);
  }

  template <class T>
  Cube<T> cube(const Place& sizes) {
    return whole<T, Shape<dynamic, dynamic, dynamic>>(sizes[0], sizes[1], sizes[2]);
  }

  /// In [0.5, 1.5), and far enough apart that a small step changes no order.
  template <auto... Dims>
  Doubles<Dims...> spread(auto... sizes) {
    auto x = zeros<double, Shape<Dims...>>(sizes...);
    const auto order = random_permutation(generator, x.size()).to_vector();
    x.mutate([&](auto values) {
      for (std::size_t i = 0; i < order.size(); ++i) {
        values[i] =
            0.5 + (static_cast<double>(order[i]) + 0.37) / static_cast<double>(order.size());
      }
    });
    return x;
  }

  Generator generator;
};

/// `check(draws, sizes)` for small random sizes, and then for ones that are large enough for
/// several threads and cache blocks along each axis in turn.
inline void for_sizes(int rounds, const std::function<void(Draws&, const Place&)>& check) {
  const Threads three(3);
  Draws draws(7);
  std::vector<Place> all{{4099, 3, 6}, {2, 9001, 4}, {5, 7, 2101}, {37, 41, 47}, {7001, 3, 2}};
  for (int round = 0; round < rounds; ++round) {
    all.push_back({draws.size(), draws.size(), draws.size()});
  }
  for (const Place& sizes : all) {
    INFO(text(sizes));
    check(draws, sizes);
  }
}

/// Reads a cube by plain arithmetic. A size of 1 stretches.
struct Reader {
  Place sizes;
  std::vector<double> values;

  template <class T, class S>
  explicit Reader(const Tensor<T, S>& x) : sizes(x.dims()), values(doubles(x)) {}

  double operator()(const Place& at) const {
    const Index* const n = sizes.data();
    const Index* const i = at.data();
    return values[static_cast<std::size_t>((i[0] % n[0] * n[1] + i[1] % n[1]) * n[2] +
                                           i[2] % n[2])];
  }
};

/// `actual` has these sizes, and each element is exactly what `expected` says.
inline void check_each(const Reader& actual, const Place& sizes,
                       const std::function<double(Place)>& expected) {
  REQUIRE(actual.sizes == sizes);
  std::vector<double> wanted;
  wanted.reserve(actual.values.size());
  for (Index i = 0; i < sizes[0]; ++i) {
    for (Index j = 0; j < sizes[1]; ++j) {
      for (Index k = 0; k < sizes[2]; ++k) wanted.push_back(expected({i, j, k}));
    }
  }
  check_close(actual.values, wanted, 0);
}

inline Place with(Place place, int axis, Index value) {
  place.at(static_cast<std::size_t>(axis)) = value;
  return place;
}
