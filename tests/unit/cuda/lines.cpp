// Kernels whose threads work together on a line.

#include "beside.hpp"

TEST_CASE("folds of every shape agree with the CPU") {
  AT_BOTH_SCALES;
  const auto folds = [](auto x) { return std::tuple(sum<1>(x), reduce_max<1>(x), argmax<1>(x)); };
  for (const auto& [outer, length, inner] : {std::array{1, 1, 1},
                                             {300, 3, 1},
                                             {9, 70, 1},
                                             {3, 5003, 1},
                                             {1, 150'001, 1},
                                             {2, 40'000, 1},
                                             {5, 3, 100},
                                             {2, 100, 37},
                                             {1, 9001, 3},
                                             {2, 2500, 33}}) {
    INFO(outer << " x " << length << " x " << inner);
    // Sums of these are exact, and there are many ties.
    check_same(0, folds, drawn_below<float>(100, outer, length, inner));
  }
  check_same(0, [](auto x) { return sum<1>(x); }, drawn<float>(3, 0, 2));
}

TEST_CASE("the first NaN wins a long search") {
  auto x = drawn<float>(70'000);
  x.mutate([](auto values) { values[66'000] = values[40'001] = not_a_number; });
  CHECK(argmax(to<Cuda>(x)).item() == 40'001);
  CHECK(std::isnan(reduce_max(to<Cuda>(x)).item()));
}

TEST_CASE("a search whose first launch alone counts in 64 bits finds its place") {
  const Setting narrow(detail::gpu::process.narrow_limit, Index{50'000});
  check_same(0, [](auto x) { return argmax(x); }, drawn<float>(100'000));
}

TEST_CASE("a running product stays 0 over factors whose own product overflows") {
  auto x = fill<float, Shape<dynamic>>(3, 1000);
  x.mutate([](auto values) { values[0] = 0; });
  CHECK(cumprod<0>(to<Cuda>(x)).to_vector() == std::vector<float>(1000));
}

TEST_CASE("long scans agree with the CPU") {
  AT_BOTH_SCALES;
  for (const int length : {5, 513, 70'001}) {
    const auto x = 1 + drawn<double>(2, length, 2) / 500;
    check_same_gradients(1e-8, [](auto y) { return cumprod<1>(y); }, x);
    check_same(1e-12, [](auto y) { return cumsum<1>(y, {.reverse = true}); }, x);
  }
}

TEST_CASE("sums along rows of any length agree with the CPU") {
  AT_BOTH_SCALES;
  const auto sums = [](auto x) {
    return std::tuple(cumsum<1>(x), cumsum<1>(x, {.reverse = true}));
  };
  for (const auto& [rows, length] : {std::pair{300, 1}, {70, 12}, {9, 131}, {2, 2049}, {2, 9000}}) {
    INFO(rows << " x " << length);
    check_same(0, sums, drawn_below<float>(100, rows, length));
  }
  CHECK(std::signbit(cumsum(to<Cuda>(vector_of({-0.0F, 1.0F}))).at(0)));
}

TEST_CASE("sorting is stable across merged runs") {
  AT_BOTH_SCALES;
  const auto orders = [](auto x) {
    return std::tuple(argsort<1>(x), argsort<1>(x, Order::descending),
                      top_k(matrix_transpose(x), 3).indices);
  };
  for (const int length : {3, 256, 257, 2049, 9000}) {
    INFO(length);
    const auto x = drawn_below<float>(50, 2, length, 2);
    check_same(0, orders, x / minimum(x, 1));
  }
}

TEST_CASE("keys of every kind sort as their elements do") {
  const auto order = [](auto x) { return argsort(x); };
  const auto x =
      vector_of({0.0F, -inf, not_a_number, -0.0F, 1e-40F, -2.0F, inf, -not_a_number, 0.0F});
  check_same(0, order, x);
  check_same(0, order, cast<double>(x));
  check_same(0, order, cast<std::int8_t>(x));
  check_same(0, order, vector_of({~std::uint64_t{0}, std::uint64_t{1}}));
}

TEST_CASE("the largest of a long line are found wherever they lie") {
  const auto largest = [](Index k) { return [k](auto x) { return top_k(x, k).indices; }; };
  const auto x = drawn<float>(2, 5003);
  for (const Index k : {1, 70, 312, 2100}) {
    INFO(k);
    check_same(0, largest(k), x);
    check_same(0, largest(k), floor(x));
    check_same(0, largest(k), sort(x));
  }
}

TEST_CASE("lines of millions agree with the CPU", "[.][large]") {
  const auto all = [](auto x) {
    return std::tuple(argsort(x), top_k(x, 3000).indices, cumsum<1>(cast<int>(x)));
  };
  check_same(0, all, floor(1000 * drawn<float>(3, 3'000'001)));
  check_same(0, all, 1000 * drawn<double>(1, 1 << 22));
}

TEST_CASE("rows are gathered, added and chosen with many repeats") {
  AT_BOTH_SCALES;
  const auto rows = [](auto table, auto ids, auto updates) {
    return std::tuple(gather(table, ids), scatter_add(table, ids, updates),
                      scatter(table, ids, updates), boolean_mask(updates, ids > 20),
                      dynamic_partition(updates, ids, 40)[7],
                      gather<1>(matrix_transpose(table), ids));
  };
  for (const int width : {3, 8}) {
    check_same(0, rows, drawn<float>(40, width), drawn_below<int>(40, 700),
               drawn<float>(700, width));
  }
}

TEST_CASE("softmax, its loss and the norms take rows of any width") {
  AT_BOTH_SCALES;
  for (const auto& [rows, width] : {std::pair{300, 2}, {37, 10}, {9, 100}, {3, 1100}}) {
    const auto x = drawn<float>(rows, width);
    const auto rowwise = [](auto y, auto scale, auto offset) {
      return softmax(y) + log_softmax(y) + layer_norm(y, scale, offset) + rms_norm(y, scale);
    };
    check_same_gradients(2e-4, rowwise, x, drawn<float>(width), drawn<float>(width));
    const auto loss = [](auto logits, auto labels) {
      const auto of = [&](const auto& y) {
        return sum(square(sparse_softmax_cross_entropy(y, labels)));
      };
      return std::tuple(of(logits), grad(of, logits));
    };
    check_same(1e-5, loss, x, drawn_below<int>(width, rows));
  }
}

TEST_CASE("rows that are not used or are hidden may hold anything, as on the CPU") {
  const auto x = constant<float, Shape<4, 3>>(
      {1, 2, 3, -inf, -inf, -inf, inf, 0, 1, not_a_number, not_a_number, 0});
  const auto slopes = [](auto rows, auto scale, auto labels, auto mask) {
    const auto loss = [&](const auto& t, const auto& s) {
      const auto each = softmax(t) * s + log_softmax(t) + layer_norm(t, s, s) + cumprod<1>(t);
      const auto keys = reshape<Shape<1, 4, 1, 3>>(t);
      return sum(square(slice<0, 0, 1>(each))) + cross_entropy(t, labels, {.ignored_label = -1}) +
             sum(attention(slice<1, 0, 1>(keys), keys, keys, mask));
    };
    return std::tuple(grad([&](const auto& t) { return loss(t, scale); }, rows),
                      grad([&](const auto& s) { return loss(rows, s); }, scale));
  };
  const auto scale = vector_of({1.0F, 2.0F, 4.0F});
  const auto labels = vector_of({2, -1, -1, -1});
  const auto mask = constant<bool, Shape<1, 4>>({true, false, false, false});
  CHECK(optim::all_finite(slopes(x, scale, labels, mask)));
  check_same(1e-5, slopes, x, scale, labels, mask);
}

TEST_CASE("totals on the GPU keep terms that a float would drop") {
  auto x = ones<float, Shape<dynamic>>(501);
  assign_slice(x, 0, vector_of({0x1p24F}));
  CHECK(cumsum(to<Cuda>(x)).at(500) == 0x1p24F + 500);
  const auto ids = zeros<int, Shape<dynamic>, Cuda>(501);
  CHECK(unsorted_segment_sum(to<Cuda>(x), ids, 1).at(0) == 0x1p24F + 500);

  const auto uses = [](const auto& w) {
    auto total = zeros<float, Shape<>, Cuda>();
    for (int i = 0; i < 320; ++i) total += cast<float>(w);
    return total;
  };
  CHECK(grad(uses, ones<bfloat16, Shape<>, Cuda>()).item() == 320);
}
