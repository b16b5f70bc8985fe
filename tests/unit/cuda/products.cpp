#include <bit>

#include "beside.hpp"

namespace {

constexpr auto product = [](auto a, auto b) { return matmul(a, b); };

using Images = Tensor<float, Shape<dynamic, dynamic, dynamic, dynamic>>;

void check_convolutions() {
  const Images x = drawn<float>(5, 9, 8, 4);
  check_same_gradients(
      1e-4, [](auto a, auto b) { return conv<Window{.padding = Padding::same}>(a, b); }, x,
      drawn<float>(3, 3, 4, 6) / 4);
  check_same_gradients(
      1e-4,
      [](auto a, auto b) {
        return conv<Window{.stride = {2, 3}, .padding = 2, .dilation = {2, 1}}>(a, b);
      },
      drawn<float>(5, 9, 8, 3), drawn<float>(2, 3, 3, 5) / 4);
  check_same_gradients(
      1e-4, [](auto a, auto b) { return conv<Window{.padding = Padding::same}>(a, b); }, x,
      drawn<float>(1, 1, 4, 3));
  check_same(1e-5, [](auto layer, auto a) { return layer(a); }, nn::Conv2d<float, 4, 6, 3>(), x);
}

}  // namespace

TEST_CASE("products of integers cross the edges of tiles") {
  AT_BOTH_SCALES;
  check_same(0, product, drawn_below<int>(9, 2, 17, 35), drawn_below<int>(9, 2, 35, 33));
  check_same(0, product, drawn_below<int>(9, 2, 3, 0), drawn_below<int>(9, 2, 0, 2));
}

TEST_CASE("a batch may be larger than one call takes") {
  check_same(0, product, drawn_below<float>(9, 70'000, 1, 2), drawn_below<float>(9, 70'000, 2, 1));
}

TEST_CASE("a bias is added with or without an epilogue") {
  const auto dense = [](auto layer, auto x) { return layer(x); };
  nn::Dense<float, 5, 3> single;
  nn::Dense<double, 5, 3> twice;
  nn::initialize(single.bias, nn::RandomNormal{});
  nn::initialize(twice.bias, nn::RandomNormal{});
  check_same(1e-5, dense, single, drawn<float>(7, 5));
  check_same(1e-13, dense, twice, drawn<double>(7, 5));
}

TEST_CASE("float16 and bfloat16 are summed in float") {
  // A sum in either half format would stop growing at 2048 or before.
  CHECK(
      matmul(ones<float16, Shape<1, 4096>, Cuda>(), ones<float16, Shape<4096, 1>, Cuda>()).item() ==
      4096);
  CHECK(matmul(ones<bfloat16, Shape<1, 4096>, Cuda>(), ones<bfloat16, Shape<4096, 1>, Cuda>())
            .item() == 4096);
}

TEST_CASE("the precision rounds the factors of float products, and not their sums") {
  // Each factor loses the digits that the format lacks.
  const float factor = 1 + 0x1p-9F + 0x1p-13F;
  const auto squares = [&](cuda::Precision precision) {
    const Setting set(detail::gpu::process.precision, cuda::precision());
    cuda::set_precision(precision);
    return matmul(fill<float, Shape<128, 128>, Cuda>(factor), ones<float, Shape<128, 128>, Cuda>())
               .at(5, 7) /
           128;
  };
  CHECK(cuda::precision() == cuda::Precision::float32);
  CHECK(squares(cuda::Precision::float32) == factor);
  CHECK(squares(cuda::Precision::tf32) == 1 + 0x1p-9F);
  CHECK(squares(cuda::Precision::float16) == 1 + 0x1p-9F);
  CHECK(squares(cuda::Precision::bfloat16) == 1);
}

TEST_CASE("convolutions and poolings agree with the CPU") {
  AT_BOTH_SCALES;
  check_convolutions();
  const Images x = drawn<float>(5, 9, 8, 4);
  check_same_gradients(
      1e-4, [](auto a, auto b) { return depthwise_conv<Window{.stride = 2, .padding = 1}>(a, b); },
      x, drawn<float>(3, 3, 4, 1));
  check_same_gradients(
      1e-5, [](auto a) { return max_pool<3, Window{.stride = 2, .padding = Padding::same}>(a); },
      floor(x));
}

#ifdef WITH_CUDNN
TEST_CASE("convolutions through cuDNN agree with the CPU", "[.][cudnn]") {
  const UsingCudnn cudnn;
  check_convolutions();
}
#endif
