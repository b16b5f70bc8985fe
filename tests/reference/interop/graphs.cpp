// Functions that between them use every op that can be exported.

#include "graphs.hpp"

#include <string>
#include <tfdsl/io.hpp>
#include <tuple>

using namespace tfdsl;

namespace {

constexpr struct Batch : NamedDim {
} batch;

using Rows = Tensor<float, Shape<batch, 6>>;

auto elementwise(const Rows& x) {
  const auto p = sigmoid(x);
  const auto mixed = fuse(
      [](auto a, auto b) { return outputs(where(a > 0 && b < 0.9F, a * b, -a), cos(b), a <= b); },
      x, mean<0>(p));
  return std::tuple(x + 1, 2 - x, x / p, abs(x), sign(x), square(x), reciprocal(p), sqrt(p),
                    rsqrt(p), pow(p, x), squared_difference(x, p), exp(x), expm1(x), log(p),
                    log1p(p), sin(x), tan(p), asin(p), acos(p), atan(x), atan2(x, p), sinh(x),
                    cosh(x), tanh(x), asinh(x), acosh(p + 1), atanh(p), erf(x), erfc(x), lgamma(p),
                    digamma(p), floor(x), ceil(x), round(x), floor_div(x, 0.5F), floor_mod(x, 0.5F),
                    maximum(x, p), minimum(x, p), clip_by_value(x, -0.5F, 0.5F), relu(x),
                    relu6(9 * x), leaky_relu(x, 0.1F), elu(x), selu(x), softplus(x), silu(x),
                    gelu(x), gelu_tanh(x), sigmoid_cross_entropy(x, p), !(x >= p) || x == p, x != p,
                    is_nan(log(x)), is_inf(x), is_finite(log(x)), mixed);
}

auto reductions(const Rows& x) {
  const auto whole = cast<int>(4 * x);
  const auto bytes = cast<std::uint8_t>(300 * x);
  const auto half = cast<float16>(x);
  return std::tuple(sum(x), mean(x), mean<0>(x, keep_dims), prod<1>(x), reduce_max<0>(x),
                    reduce_min<1>(x), reduce_all<1>(x > -1), reduce_any(x > 2), variance<0>(x),
                    logsumexp<1>(x), argmax(x), argmin<0>(x), softmax(x), log_softmax(x),
                    masked_softmax(x, x > 0), mean<1>(whole), whole * 3 - 1, bytes,
                    squared_difference(bytes, bytes + 100), sum<1>(bytes), argmax(bytes),
                    argmax(x > 0), matmul(transpose(bytes), bytes), cast<int>(1e10F * log(x)),
                    cast<std::uint64_t>(x), cast<std::int16_t>(half), sum<1>(half * half),
                    one_hot<float, 6>(argmax(x)), softmax_cross_entropy(x, softmax(x)));
}

auto shapes(const Rows& x) {
  const auto cube = reshape<Shape<batch, 2, 3>>(x);
  return std::tuple(transpose<2, 0, 1>(cube), merge_axes<0>(cube), reverse(cube),
                    strided_slice(cube, whole_axis, -1, Slice{.step = -2}), slice<0>(x, 0, 1),
                    split<1, 3>(x), unstack<1>(cube), pad<1>(x, 1, 2, 7.0F), pad<0>(x, 1, 0),
                    concat<1>(x, x), stack<2>(x, x), tile<1, 2>(x),
                    broadcast_to<Shape<2, batch, 6>>(x, x.dim(0)),
                    gather<1>(x, constant<std::uint8_t, Shape<2>>({5, 0})), x + zeros_like(x),
                    matmul(cube, matrix_transpose(cube)), matmul(transpose(x), x),
                    einsum<"bij,bkj->bik">(cube, cube));
}

struct Convolutional {
  Tensor<float, Shape<3, 3, 2, 4>> filter = random_normal<float, Shape<3, 3, 2, 4>>();
  Tensor<float, Shape<4>> scale = random_uniform<float, Shape<4>>();
  nn::Dense<float, 4, 3> head;
  TFDSL_FIELDS(Convolutional, filter, scale, head);

  auto operator()(const Tensor<float, Shape<batch, 9, 8, 2>>& x) const {
    const auto maps = conv<Window{.stride = 2, .padding = Padding::same}>(x, filter);
    const auto line = mean<1>(x);
    return std::tuple(head(batch_norm(maps, scale, scale, scale, scale)),
                      head(layer_norm(mean<0, 1, 2>(maps), scale, scale)),
                      conv<Window{.padding = {1, 2}, .dilation = {2, 1}}>(x, filter),
                      conv<Window{.groups = 2}>(maps, filter), depthwise_conv(x, filter),
                      depthwise_conv<Window{.stride = {1, 2}}>(x, filter),
                      conv(line, sum<0>(filter)), max_pool<3, Window{.stride = 2, .padding = 1}>(x),
                      max_pool<3>(line), avg_pool<2, Window{.padding = Padding::same}>(x));
  }
};

template <class X>
void write_case(const std::filesystem::path& stem, const auto& f, X (*make)(int)) {
  io::save_proto(stem.string() + ".pb", io::export_graph(f, make(2)));
  for (const int size : {1, 5}) {
    const X input = make(size);
    io::NamedTensors tensors{{"input", input}};
    const auto keep = [&](const Field& field, const auto& output) {
      std::string name = "output_" + field.path();
      std::ranges::replace(name, '.', '_');
      tensors.emplace(name, output);
    };
    for_each_field(keep, f(input));
    io::save_npz(fmt::format("{}.{}.npz", stem.string(), size), tensors);
  }
}

template <class S>
auto normal(int size) {
  return random_normal<float, S>(size);
}

auto words(int size) { return tile<0>(constant<std::string, Shape<1, 2>>({" a b\t", "é"}), size); }

}  // namespace

void write_graphs(const std::filesystem::path& folder) {
  create_directories(folder);
  write_case(folder / "elementwise", elementwise, normal<Rows::shape_type>);
  write_case(folder / "reductions", reductions, normal<Rows::shape_type>);
  write_case(folder / "shapes", shapes, normal<Rows::shape_type>);
  write_case(folder / "convolutional", Convolutional(), normal<Shape<batch, 9, 8, 2>>);
  write_case(
      folder / "strings",
      [](const auto& x) {
        return std::tuple(string_to_hash_bucket(string_strip(x), 1000), x == scalar("é"));
      },
      words);
}
