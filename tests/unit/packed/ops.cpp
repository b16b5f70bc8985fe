// Products of narrow tensors, and the switch for mixed precision.

#include <tfdsl/packed.hpp>
#include <tfdsl/precision.hpp>

#include "support/test.hpp"

namespace narrow_ops {
namespace {

template <class T, auto... Dims>
auto whole_numbers(int bound) {
  return cast<T>(random_integers<int, Shape<Dims...>>(2 * bound) - bound);
}

TEST_CASE("matmul_int32 does not wrap, and takes the shapes that matmul does") {
  const auto check = [](const auto& a, const auto& b) {
    const auto wanted = matmul(cast<std::int32_t>(a), cast<std::int32_t>(b));
    STATIC_REQUIRE(std::is_same_v<const decltype(matmul_int32(a, b)), decltype(wanted)>);
    CHECK(matmul_int32(a, b).to_vector() == wanted.to_vector());
  };
  check(whole_numbers<std::int8_t, 2, 1, 5, 70>(128), whole_numbers<std::int8_t, 3, 70, 19>(128));
  check(whole_numbers<std::int8_t, 70>(128), whole_numbers<std::int8_t, 70>(128));
  check(zeros<std::int8_t, Shape<2, 0>>(), zeros<std::int8_t, Shape<0, 3>>());
  // [matmul-int32]
  const auto bytes = fill<std::int8_t, Shape<2, 2>>(100);
  const Tensor<std::int32_t, Shape<2, 2>> sums = matmul_int32(bytes, bytes);  // 20,000 each
  // [/matmul-int32]
  CHECK(sums.at(1, 1) == 20'000);
  CHECK_FAILS(ShapeError, "matmul_int32: inner sizes differ",
              matmul_int32(bytes, zeros<std::int8_t, Shape<dynamic>>(3)));
}

TEMPLATE_TEST_CASE("16-bit products and their gradients are those of floats, rounded", "", float16,
                   bfloat16) {
  const auto a = whole_numbers<TestType, 2, 19, 300>(9);
  const auto b = whole_numbers<TestType, 300, 37>(9);
  const auto upstream = whole_numbers<TestType, 2, 19, 37>(9);
  const auto product = [](const auto& both) {
    return matmul(std::get<0>(both), std::get<1>(both));
  };
  const auto [y, slopes] = vjp(product, std::tuple(a, b), upstream);
  const auto [wide, wide_slopes] =
      vjp(product, std::tuple(cast<float>(a), cast<float>(b)), cast<float>(upstream));
  CHECK((doubles(y) == doubles(cast<TestType>(wide))));
  CHECK((doubles(std::get<0>(slopes)) == doubles(cast<TestType>(std::get<0>(wide_slopes)))));
  CHECK((doubles(std::get<1>(slopes)) == doubles(cast<TestType>(std::get<1>(wide_slopes)))));

  const auto edges = constant<TestType, Shape<1, 5>>({inf, -inf, not_a_number, 0x1p-24F, -65280});
  check_close(matmul(ones<TestType, Shape<1, 1>>(), edges), doubles(edges), 0);
  nn::Dense<TestType, dynamic, 2> layer(0);
  layer.bias = constant<TestType, Shape<2>>({1, 2});
  check_close(layer(zeros<TestType, Shape<2, dynamic>>(0)), {1, 2, 1, 2}, 0);
}

TEST_CASE("the CPU rounds to bfloat16 only if that is fast") {
  const auto corner = [] {
    return matmul(fill<float, Shape<64, 64>>(1 + 0x1p-12F), ones<float, Shape<64, 64>>()).at(0, 0) /
           64;
  };
  CHECK(precision<Cpu>() == Precision::float32);
  // [mixed-precision]
  set_precision<Cpu>(Precision::bfloat16);  // or set_precision<Cuda>
  // [/mixed-precision]
  CHECK(precision<Cpu>() == Precision::bfloat16);
  CHECK(corner() == (has_fast_bfloat16() ? 1 : 1 + 0x1p-12F));
  for (const Precision other : {Precision::tf32, Precision::float16, Precision::float32}) {
    set_precision<Cpu>(other);
    CHECK(corner() == 1 + 0x1p-12F);
  }
}

}  // namespace
}  // namespace narrow_ops
