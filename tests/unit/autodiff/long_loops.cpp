// Gradients that thousands of ops add to.

#include "support/test.hpp"

TEMPLATE_TEST_CASE("a 16-bit gradient is summed over thousands of uses", "", float16, bfloat16) {
  using T = TestType;
  constexpr int uses = 5120;
  const auto w = ones<T, Shape<2, 3>>();
  const auto slopes = [&](auto use) {
    const auto loss = [&](const auto& t) {
      auto total = scalar(0.0F);
      for (int i = 0; i < uses; ++i) total += cast<float>(sum(use(t, i)));
      return total;
    };
    return grad(loss, w);
  };
  const std::vector<double> first_row = {uses, uses, uses, 0, 0, 0};
  check_close(slopes([](const auto& t, int) { return t; }), std::vector<double>(6, uses), 0);
  check_close(slopes([](const auto& t, int) { return slice<0, 0, 1>(t); }), first_row, 0);
  check_close(slopes([](const auto& t, int) { return gather(t, vector_of({0})); }), first_row, 0);
  const auto either = [](const auto& t, int i) {
    return i % 2 == 0 ? slice<0, 0, 1>(t) : gather(t, vector_of({0}));
  };
  check_close(slopes(either), first_row, 0);

  const auto through_appends = [&](const auto& t) {
    auto rows = with_shape<Shape<dynamic, 3>>(t);
    auto total = scalar(0.0F);
    for (int i = 0; i < uses; ++i) {
      append(rows, w);
      assign_slice(rows, 1, slice<0, 0, 1>(w));
      total += cast<float>(sum(slice<0>(rows, 0, 2)));
    }
    return total;
  };
  check_close(grad(through_appends, w), first_row, 0);
}

TEST_CASE("a few columns are gathered many times, alone and beside a dense use") {
  const auto columns = [](const auto& t) {
    auto total = scalar(0.0F);
    for (int i = 0; i < 300; ++i) total += sum(gather<1>(t, vector_of({i % 3 + 7})) * t.dim(0));
    return total;
  };
  const auto x = ones<float, Shape<2, 16, 2>>();
  const auto sparse = grad(columns, x);
  check_close(slice<1, 6, 2>(sparse), {0, 0, 200, 200, 0, 0, 200, 200}, 0);
  CHECK(sum(sparse).item() == 2400);
  const auto both = [&](const auto& t) {
    const auto first = columns(t);
    return first + sum(t * t);
  };
  check_close(grad(both, x), doubles(sparse + 2), 0);
}

TEST_CASE("append and assign_slice write in place under grad") {
  const auto loss = [](const Floats<1, 4>& w) {
    auto rows = zeros<float, Shape<dynamic, 4>>(0);
    int moves = 0;
    for (int i = 0; i < 1024; ++i) {
      const void* before = address(rows);
      append(rows, w * i);
      moves += address(rows) != before ? 1 : 0;
    }
    CHECK(moves == 11);
    const void* before = address(rows);
    for (int i = 1; i < 1024; i += 2) assign_slice(rows, i, -w);
    CHECK(address(rows) == before);
    return sum(rows);
  };
  // The even numbers below 1024, less one for each odd row.
  check_close(grad(loss, ones<float, Shape<1, 4>>()), std::vector<double>(4, 511 * 512 - 512), 0);
}

TEST_CASE("a sequence that reads what it wrote has the derivatives of its last term") {
  // Each term is the last one times `w`, so the sixth is w^6.
  const auto appended = [](const Doubles<>& w) {
    auto terms = ones<double, Shape<dynamic>>(1);
    for (int i = 0; i < 6; ++i) append(terms, gather(terms, vector_of({i})) * w);
    return sum(slice<0>(terms, 6, 1));
  };
  const auto assigned = [](const Doubles<>& w) {
    auto terms = ones<double, Shape<2>>() * w;
    for (int i = 0; i < 5; ++i) assign_slice(terms, (i + 1) % 2, slice<0>(terms, i % 2, 1) * w);
    return sum(slice<0>(terms, 1, 1));
  };
  const auto check = [](auto f) {
    const auto first = [&](const Doubles<>& w) { return grad(f, w); };
    const auto second = [&](const Doubles<>& w) { return grad(first, w); };
    CHECK(first(scalar(2.0)).item() == 6 * 32);
    CHECK(second(scalar(2.0)).item() == 30 * 16);
    CHECK(grad(second, scalar(2.0)).item() == 120 * 8);
  };
  check(appended);
  check(assigned);
}

TEST_CASE("a write in place spares the copies that the tape or the program holds") {
  const auto w = vector_of({1.0F, 2.0F, 3.0F});
  const auto f = [](const Floats<3>& t) {
    auto x = exp(0 * t) * t;
    const auto before = square(x);
    assign_slice(x, 1, zeros<float, Shape<1>>());
    return before + x;
  };
  check_close(grad([&](const auto& t) { return sum(f(t)); }, w), {3, 4, 7});
  check_close(jacobian(f, w), {3, 0, 0, 0, 4, 0, 0, 0, 7});
  check_close(w, {1, 2, 3}, 0);
}

TEST_CASE("a tape takes under 400 bytes for an op on numbers, and a long one is given back") {
  const auto kept_after = [](int count) {
    const auto loss = [&](const Doubles<>& x) {
      Doubles<> y = x;
      for (int i = 0; i < count; ++i) y = y * x;
      return y;
    };
    release_cached_memory();
    CHECK(grad(loss, scalar(1.0)).item() == count + 1);
    return detail::thread_pool().kept();
  };
  const std::size_t kept = kept_after(10'000);
  CHECK((kept / 10'000 > 100 && kept / 10'000 < 400));
  CHECK(kept_after(3'200'000 / int{sizeof(void*)}) < 100'000);
}
