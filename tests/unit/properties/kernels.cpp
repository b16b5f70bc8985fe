// Each fast kernel against a plain loop.

#include <algorithm>
#include <numeric>

#include "unit/properties/draw.hpp"

namespace {

void for_each_axis(auto check) {
  check(std::integral_constant<int, 0>{});
  check(std::integral_constant<int, 1>{});
  check(std::integral_constant<int, 2>{});
}

template <int... Axis>
void check_transpose(const TypedTensor auto& x) {
  const Reader read(x);
  check_each(Reader(transpose<Axis...>(x)), {read.sizes[Axis]...}, [&](Place at) {
    Place from{};
    std::size_t next = 0;
    ((from[Axis] = at[next++]), ...);
    return read(from);
  });
}

}  // namespace

TEMPLATE_TEST_CASE("every pattern of broadcasting matches a loop", "", float, std::int16_t) {
  for_sizes(30, [](Draws& draws, const Place& sizes) {
    for (int round = 0; round < 3; ++round) {
      Place left = sizes;
      Place right = sizes;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        if (const Index choice = draws.below(3); choice < 2) (choice == 0 ? left : right)[axis] = 1;
      }
      const auto a = draws.cube<TestType>(left);
      const auto b = draws.cube<TestType>(right);
      check_each(Reader(a - b), sizes,
                 [x = Reader(a), y = Reader(b)](Place at) { return x(at) - y(at); });
      check_each(
          Reader(broadcast_to<Shape<dynamic, dynamic, dynamic>>(a, sizes[0], sizes[1], sizes[2])),
          sizes, Reader(a));
    }
  });
}

TEMPLATE_TEST_CASE("every transposition matches a loop", "", float, double, std::int16_t) {
  for_sizes(20, [](Draws& draws, const Place& sizes) {
    const auto x = draws.cube<TestType>(sizes);
    check_transpose<0, 2, 1>(x);
    check_transpose<1, 0, 2>(x);
    check_transpose<1, 2, 0>(x);
    check_transpose<2, 0, 1>(x);
    check_transpose<2, 1, 0>(x);
  });
}

TEST_CASE("joining, padding, reversing and striding along each axis match a loop") {
  for_sizes(20, [](Draws& draws, const Place& sizes) {
    const auto x = draws.cube<float>(sizes);
    const Reader read(x);
    for_each_axis([&](auto axis) {
      const Index size = sizes[axis];
      const Index more = draws.below(4);
      const auto y = draws.cube<float>(with(sizes, axis, more));
      check_each(Reader(concat<axis>(x, y)), with(sizes, axis, size + more),
                 [&, other = Reader(y)](Place at) {
                   return at[axis] < size ? read(at) : other(with(at, axis, at[axis] - size));
                 });
      check_each(Reader(pad<axis>(x, more, 1, 7)), with(sizes, axis, more + size + 1),
                 [&](Place at) {
                   return at[axis] < more || at[axis] == more + size
                              ? 7
                              : read(with(at, axis, at[axis] - more));
                 });
      check_each(Reader(reverse<axis>(x)), sizes,
                 [&](Place at) { return read(with(at, axis, size - 1 - at[axis])); });
    });
    check_each(
        Reader(strided_slice(x, Slice{.step = -2}, whole_axis, Slice{.begin = 1, .step = 3})),
        {(sizes[0] + 1) / 2, sizes[1], (sizes[2] + 1) / 3},
        [&](Place at) { return read({sizes[0] - 1 - 2 * at[0], at[1], 1 + 3 * at[2]}); });
  });
}

TEMPLATE_TEST_CASE("reductions and scans along each axis match a loop", "", float, std::int32_t) {
  for_sizes(20, [](Draws& draws, const Place& sizes) {
    const auto x = draws.cube<TestType>(sizes);
    const Reader read(x);
    for_each_axis([&](auto axis) {
      const auto folded = [&](double start, auto f) {
        return [=, &read](Place at) {
          double total = start;
          for (at[axis] = 0; at[axis] < sizes[axis]; ++at[axis]) total = f(total, read(at));
          return total;
        };
      };
      check_each(Reader(sum<axis>(x, keep_dims)), with(sizes, axis, 1), folded(0, std::plus()));
      if (sizes[axis] > 0) {
        check_each(Reader(reduce_max<axis>(x, keep_dims)), with(sizes, axis, 1),
                   folded(-9, std::ranges::max));
      }
      if (sizes[axis] > 0) {
        check_each(Reader(expand_dims<axis>(argmax<axis>(x))), with(sizes, axis, 1), [&](Place at) {
          const double largest = folded(-9, std::ranges::max)(at);
          while (read(at) < largest) ++at[axis];
          return static_cast<double>(at[axis]);
        });
      }
      for (const Index step : {-1, 1}) {
        const Reader sums(cumsum<axis>(x, {.reverse = step < 0}));
        check_each(sums, sizes, [&](Place at) {
          const Index before = at[axis] - step;
          return read(at) +
                 (before < 0 || before == sizes[axis] ? 0 : sums(with(at, axis, before)));
        });
      }
    });
  });
}

TEST_CASE("gathering and scattering along each axis match a loop") {
  for_sizes(20, [](Draws& draws, const Place& sizes) {
    const auto x = draws.cube<float>(sizes);
    const Reader read(x);
    for_each_axis([&](auto axis) {
      const Index count = sizes[axis] == 0 ? 0 : sizes[axis] - 1 + draws.below(4);
      const auto indices = random_integers<int, Shape<dynamic>>(
          draws.generator, std::max<Index>(sizes[axis], 1), count);
      const auto picks = indices.to_vector();
      check_each(Reader(gather<axis>(x, indices)), with(sizes, axis, count), [&](Place at) {
        return read(with(at, axis, picks[static_cast<std::size_t>(at[axis])]));
      });

      const auto updates = draws.cube<float>(with(sizes, axis, count));
      const Reader update(updates);
      std::vector<std::vector<Index>> writers(static_cast<std::size_t>(sizes[axis]));
      for (Index i = 0; const int pick : picks) {
        writers[static_cast<std::size_t>(pick)].push_back(i++);
      }
      const auto written = [&](double kept) {
        return [&, kept](Place at) {
          double value = read(at);
          for (const Index i : writers[static_cast<std::size_t>(at[axis])]) {
            value = kept * value + update(with(at, axis, i));
          }
          return value;
        };
      };
      check_each(Reader(scatter<axis>(x, indices, updates)), sizes, written(0));
      check_each(Reader(scatter_add<axis>(x, indices, updates)), sizes, written(1));
    });
  });
}

TEST_CASE("sorting along each axis is stable, and top_k is its beginning") {
  for_sizes(10, [](Draws& draws, const Place& sizes) {
    const auto x = draws.cube<float>(sizes);
    const Reader read(x);
    for_each_axis([&](auto axis) {
      const Reader order(argsort<axis>(x, Order::descending));
      const auto entry = [&](Place at) {
        return std::pair(-read(with(at, axis, static_cast<Index>(order(at)))), order(at));
      };
      check_each(Reader(sort<axis>(x, Order::descending)), sizes, [&](Place at) {
        const bool is_in_order = at[axis] == 0 || entry(with(at, axis, at[axis] - 1)) < entry(at);
        return is_in_order ? -entry(at).first : not_a_number;
      });
      const Index k = std::min<Index>(sizes[2], 2);
      if (axis == 2) check_each(Reader(top_k(x, k).indices), with(sizes, 2, k), order);
    });
  });
}

TEST_CASE("products in every layout match a loop") {
  for_sizes(30, [](Draws& draws, const Place& sizes) {
    const Index columns = sizes[0] * sizes[1] * sizes[2] > 10'000 ? 7 : draws.size();
    const auto a = draws.cube<float>(sizes);
    const auto b = draws.cube<float>({sizes[0], sizes[2], columns});
    const auto product = matmul(a, b);
    check_each(Reader(product), with(sizes, 2, columns),
               [&, x = Reader(a), y = Reader(b)](Place at) {
                 double total = 0;
                 for (Index k = 0; k < sizes[2]; ++k) {
                   total += x({at[0], at[1], k}) * y({at[0], k, at[2]});
                 }
                 return total;
               });
    CHECK(einsum<"bji,bkj->bik">(matrix_transpose(a), matrix_transpose(b)).to_vector() ==
          product.to_vector());
    CHECK(einsum<"jbi,kbj->bik">(transpose<2, 0, 1>(a), transpose<2, 0, 1>(b)).to_vector() ==
          product.to_vector());
  });
}

TEST_CASE("static and named shapes give what dynamic ones do") {
  Draws draws(3);
  const auto x = draws.cube<float>({301, 9, 33});
  const auto bias = draws.cube<float>({1, 9, 1});
  const auto indices = vector_of({32, 0, 5, 5});
  const auto compute = [&](const auto& a, const auto& b) {
    const auto shifted = cumsum<1>(relu(a - b));
    const auto picked = concat<2>(gather<2>(shifted, indices), reduce_max<2>(a, keep_dims));
    return sum<0>(matmul(transpose<0, 2, 1>(picked), sort<1>(a))).to_vector();
  };
  const auto expected = compute(x, bias);
  CHECK(compute(with_shape<Shape<301, 9, 33>>(x), with_shape<Shape<1, 9, 1>>(bias)) == expected);
  CHECK(compute(with_shape<Shape<batch, steps, 33>>(x), with_shape<Shape<1, steps, 1>>(bias)) ==
        expected);
}
