// Attention and recurrent layers, whose threads work together through many steps.

#include <tfdsl/graph.hpp>

#include "beside.hpp"

namespace {

struct Heads {
  Index queries, keys, key_size, value_size;
  Index heads = 2;
  Index key_heads = 2;
  Index batch = 1;
};

template <class T = float>
void check_attention(double tolerance, const Heads& sizes, const AttentionOptions& options) {
  INFO(sizes.queries << " queries, " << sizes.keys << " keys of " << sizes.key_size);
  check_same_gradients(
      tolerance, [&](auto q, auto k, auto v) { return attention(q, k, v, options); },
      drawn<T>(sizes.batch, sizes.queries, sizes.heads, sizes.key_size),
      drawn<T>(sizes.batch, sizes.keys, sizes.key_heads, sizes.key_size),
      drawn<T>(sizes.batch, sizes.keys, sizes.key_heads, sizes.value_size));
}

}  // namespace

TEST_CASE("the gradient of attention reads an output that recompute has made again") {
  const auto thrice = [](auto x) {
    for (int i = 0; i < 3; ++i) x = recompute([&] { return sin(attention(x, 2 * x, cos(x))); });
    return x;
  };
  check_same_gradients(1e-4, thrice, drawn<float>(1, 9, 2, 8));
}

TEMPLATE_TEST_CASE("attention agrees with the CPU, masked or causal", "", float, double) {
  AT_BOTH_SCALES;
  for (const auto& [queries, keys] : {std::pair{30, 41}, {41, 30}}) {
    const auto q = drawn<TestType>(2, queries, 3, 4);
    const auto k = drawn<TestType>(2, keys, 3, 4);
    const auto v = drawn<TestType>(2, keys, 3, 5);
    // The mask hides all the keys of the second sequence.
    const Matrix<bool> mask = concat<0>(drawn<float>(1, keys) > 0, drawn<float>(1, keys) > 100);
    for (const bool causal : {false, true}) {
      const auto attend = [&]<class X>(X a, X b, X c) {
        return attention(a, b, c, to<typename X::device_type>(mask), {.causal = causal});
      };
      check_same_gradients(1e-4, attend, q, k, v);
    }
  }
}

TEST_CASE("attention crosses the edges of blocks and tiles") {
  check_attention(2e-5, {150, 200, 8, 8, 2, 1}, {.causal = true});
  check_attention(2e-5, {260, 140, 8, 8, 1, 1}, {.causal = true, .window = 70});
  check_attention(2e-5, {140, 270, 8, 8, 1, 1}, {.scale = -0.5, .window = 20});
  check_attention(2e-5, {1, 130, 8, 8, 4, 2, 2}, {});
}

TEST_CASE("attention takes heads of any size") {
  // The gradient has two kernels for the first, three for the second and none for the third.
  check_attention(2e-5, {20, 40, 24, 40, 1, 1}, {});
  check_attention(2e-5, {20, 40, 80, 80, 1, 1}, {});
  check_attention(2e-5, {20, 20, 128, 128, 1, 1}, {});
  check_attention(2e-5, {20, 20, 130, 4, 1, 1}, {});
}

TEST_CASE("attention keeps as many bits as the precision has") {
  using enum cuda::Precision;
  // With one key, the output is its value.
  const float value = 1 + 0x1p-9F + 0x1p-13F + 0x1p-23F;
  const auto output_under = [&](cuda::Precision precision, double tolerance) {
    const Setting set(detail::gpu::process.precision, precision);
    check_attention(tolerance, {70, 70, 8, 8, 1, 1}, {.causal = true});
    const auto one = ones<float, Shape<1, 1, 1, 8>, Cuda>();
    return attention(one, one, one * value).at(0, 0, 0, 3);
  };
  CHECK(output_under(float32, 2e-5) == value);
  CHECK(output_under(tf32, 1e-3) == 1 + 0x1p-9F + 0x1p-13F);
  CHECK(output_under(float16, 1e-2) == 1 + 0x1p-9F);
  CHECK(output_under(bfloat16, 1e-1) == 1);
}

TEST_CASE("huge scores give the best key all the weight, in both passes") {
  const auto values = [](auto q, auto k, auto v) {
    return grad([&](const auto& own) { return sum(attention(q, k, own)); }, v);
  };
  check_same(1e-6, values, 1e12F * drawn<float>(1, 20, 1, 8), 1e12F * drawn<float>(1, 70, 1, 8),
             drawn<float>(1, 70, 1, 8));
}

TEST_CASE("attention of a language model's size agrees with the CPU", "[.][large]") {
  using enum cuda::Precision;
  for (const auto& [precision, tolerance] :
       {std::pair{float32, 2e-5}, {tf32, 1e-2}, {float16, 1e-2}, {bfloat16, 1e-1}}) {
    const Setting set(detail::gpu::process.precision, precision);
    for (const Index size : {32, 64, 96, 128})
      check_attention(tolerance, {700, 1024, size, size, 6, 2, 2}, {.causal = true});
  }
  check_attention(2e-5, {16, 100'000, 64, 64}, {});
}

TEST_CASE("recurrent layers of any width agree with the CPU") {
  const auto outputs = [](auto layer, auto x) { return layer(x).outputs; };
  // One launch runs all the steps, but for the last width.
  for (const Index width : {5, 68, 257}) {
    INFO(width);
    const auto x = drawn<float>(2, 3, 4);
    check_same_gradients(1e-5, outputs, nn::Lstm<float, dynamic, dynamic>(4, width), x);
    check_same_gradients(1e-5, outputs, nn::Gru<float, dynamic, dynamic>(4, width), x);
  }
}
