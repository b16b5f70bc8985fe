// Sizes and layouts that the conformance cases are too small to reach.

#include "beside.hpp"

TEST_CASE("a formula covers whole loads, tails and several blocks") {
  AT_BOTH_SCALES;
  const auto own = [](auto x, auto y) {
    const auto [sinc, is_less] =
        fuse([](auto a,
                auto b) { return outputs(where(abs(a) > 1e-3F, sin(a) / a, 1) + 0.5F * b, a < b); },
             x, y);
    return std::tuple(sinc, is_less);
  };
  for (const int count : {0, 1, 3, 4, 1023, 1024, 2053}) {
    check_same(1e-5, own, drawn<float>(count), drawn<float>(count));
    check_same(0, [](auto x) { return x * x + x; }, drawn_below<std::int8_t>(100, count));
  }
}

TEST_CASE("operands broadcast along any axes") {
  AT_BOTH_SCALES;
  const auto mix = [](auto x, auto row, auto column) {
    return (x - reshape<Shape<dynamic>>(row)) * expand_dims<1>(expand_dims<1>(column)) + sum(row);
  };
  for (const int width : {5, 8}) {
    check_same_gradients(1e-4, mix, drawn<float>(7, 41, width), drawn<float>(width),
                         drawn<float>(7));
  }
}

TEST_CASE("casts saturate and round as on the CPU") {
  const auto x = vector_of({0.0F, -0.5F, 1.00390625F, 1.01171875F, 127.9F, -129.0F, 65520.0F, 6e-8F,
                            3e9F, -1e19F, 3.4e38F, inf, -inf, not_a_number});
  const auto casts = [](auto y) {
    return std::tuple(cast<std::int8_t>(y), cast<std::uint32_t>(y), cast<std::int64_t>(y),
                      cast<std::uint64_t>(y), cast<float16>(y), cast<bfloat16>(y), cast<bool>(y));
  };
  check_same(0, casts, x);
}

TEST_CASE("complex functions take the same side of each branch cut") {
  using Z = std::complex<double>;
  const auto z = vector_of({Z(2, 0.0), Z(2, -0.0), Z(-2, 0.0), Z(-2, -0.0), Z(0.0, 2), Z(-0.0, -2),
                            Z(0.3, -0.4), Z(-30, 1), Z(1e-9, 1e-9)});
  const auto all = [](auto x) {
    const auto [a, b, c, d, e, f, g, h] = fuse(
        [](auto t) {
          return outputs(sqrt(t), log(t), asin(t), acos(t), atan(t), asinh(t), acosh(t), atanh(t));
        },
        x);
    return std::tuple(a, b, c, d, e, f, g, h, tanh(x) + tan(x) / x);
  };
  check_same(1e-12, all, z);
}

TEST_CASE("views are copied in wide words, and transposed in squares") {
  AT_BOTH_SCALES;
  const auto views = [](auto x) {
    return std::tuple(transpose<0, 2, 1>(x), transpose<2, 1, 0>(x),
                      reverse<1>(transpose<2, 0, 1>(x)), slice<2>(x, 4, 8), slice<2>(x, 3, 8),
                      pad<1>(x, 1, 2), concat<2>(x, reverse<2>(x), x));
  };
  check_same(0, views, drawn<float>(17, 33, 40));
  check_same(0, views, drawn<float>(2, 70, 19));
}

TEST_CASE("random draws are those of the CPU") {
  const auto draws = []<class Device>(Device) {
    Generator generator(7);
    const auto uniform = random_uniform<float, Shape<1001>, Device>(generator);
    const auto normal = random_normal<double, Shape<5>, Device>(generator);
    const auto truncated = random_truncated_normal<float, Shape<1001>, Device>(generator);
    set_seed(3);
    return numbers(
        std::tuple(uniform, normal, truncated, nn::Dropout{0.3}(uniform, Mode::training)));
  };
  check_close(draws(Cuda{}), draws(Cpu{}), 1e-12);
}
