// Functions that between them use every op that can be exported.

#include <tfdsl/array.hpp>

#include "exports.hpp"

namespace exports {
namespace ops {
namespace {

using namespace tfdsl;

// clang-format off
inline constexpr struct Batch : NamedDim {} batch;
inline constexpr struct TimeSteps : NamedDim {} steps;
// clang-format on

using Rows = Tensor<float, Shape<batch, 6>>;
using Series = Tensor<float, Shape<batch, steps, 4>>;

const auto elementwise = [](const Rows& x) {
  const auto p = sigmoid(x);
  const auto mixed = fuse(
      [](auto a, auto b) { return outputs(where(a > 0 && b < 0.9F, a * b, -a), cos(b), a <= b); },
      x, mean<0>(p));
  return std::tuple(
      x + 1, 2 - x, x / p, abs(x), sign(x), square(x), reciprocal(p), sqrt(p), rsqrt(p), pow(p, x),
      squared_difference(x, p), exp(x), 1e6F * expm1(x * 1e-6F), log(p), 1e6F * log1p(p * 1e-6F),
      log1p(9 * p), sin(x), tan(p), asin(p), acos(p), atan(x), sinh(x), cosh(x), tanh(x), asinh(x),
      acosh(p + 1), atanh(p), erf(x), erfc(x), floor(x), ceil(x), round(x), trunc(x),
      floor_div(x, 0.5F), floor_mod(x, 0.5F), maximum(x, p), minimum(x, p),
      clip_by_value(x, -0.5F, 0.5F), relu(x), relu6(9 * x), leaky_relu(x, 0.1F), elu(x), selu(x),
      softplus(x), silu(x), gelu(x), gelu_tanh(x), hard_sigmoid(x), hard_swish(x), mish(x),
      sigmoid_cross_entropy(x, p), !(x >= p) || x == p, x != p, where(x > 0, x > 1, x < -1),
      is_nan(log(x)), is_inf(x), is_finite(log(x)), mixed);
};

const auto reductions = [](const Rows& x) {
  const auto whole = cast<int>(4 * x);
  const auto bytes = cast<std::uint8_t>(300 * x);
  const auto half = cast<float16>(x);
  return std::tuple(sum(x), mean(x), mean<0>(x, keep_dims), prod<1>(x), reduce_max<0>(x),
                    reduce_min<1>(x), reduce_all<1>(x > -1), reduce_any(x > 2), variance<0>(x),
                    logsumexp<1>(x), argmax(x), argmin<0>(x), cumsum<0>(x),
                    cumsum<1>(x, {.exclusive = true, .reverse = true}), softmax(x), log_softmax(x),
                    masked_softmax(x, x > 0), whole * 3 - 1, floor_div(whole, 3),
                    floor_mod(whole, -3), bytes, squared_difference(bytes, bytes + 100),
                    sum<1>(bytes), argmax(x > 0), cast<int>(where(x < -1, log(x), 1e10F * x)),
                    cast<std::int16_t>(half), half * half, one_hot<float, 6>(argmax(x)));
};

const auto shapes = [](const Series& x) {
  const Index length = x.dim(1);
  const auto positions = cast<float>(range<Index>(3, 3 + length));
  return std::tuple(
      transpose<2, 0, 1>(x), merge_axes<0>(x), reshape<Shape<dynamic>>(x), reverse<1>(x),
      strided_slice(x, whole_axis, -1, Slice{.step = -2}),
      strided_slice(x, Slice{.end = 4}, Slice{.begin = 1, .step = 2}), slice<1>(x, 1, length - 2),
      x[0], split<2, 2>(x), pad<1>(x, 1, length, 7.0F), pad<0>(x, 1, 0), concat<1>(x, x),
      stack<2>(x, x), tile<1, 2>(x), gather<2>(x, constant<std::uint8_t, Shape<2>>({3, 0})),
      x + ones_like(x), x / static_cast<float>(x.dim(0) * length), x * expand_dims<1>(positions),
      tril(matmul(x, matrix_transpose(x))), einsum<"bti,btj->bij">(x, x), mean<0, 1>(x));
};

}  // namespace
}  // namespace ops

void write_ops(const std::filesystem::path& folder) {
  using namespace ops;
  write_case(folder / "elementwise", elementwise, batch_of<Rows::shape_type>);
  write_case(folder / "reductions", reductions, batch_of<Rows::shape_type>);
  write_case(folder / "shapes", shapes, [](int size) {
    return std::tuple(random_normal<float, Series::shape_type>(size, 2 * size + 1));
  });
}

}  // namespace exports
