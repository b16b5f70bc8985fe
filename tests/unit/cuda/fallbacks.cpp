// What NVIDIA's libraries take, and what becomes of the work that they decline. An algorithm that
// was refused is not tried again, so each test has sizes of its own.

#include "beside.hpp"

namespace {

using Counts = std::array<Index, 4>;

/// The algorithms, biases, products and convolutions that are declined within `work`.
Counts declined_in(auto work) {
  const cuda::Fallbacks before = cuda::fallbacks();
  work();
  const cuda::Fallbacks after = cuda::fallbacks();
  return {after.algorithms - before.algorithms, after.biases - before.biases,
          after.products - before.products, after.convolutions - before.convolutions};
}

/// `f` agrees with the CPU, with or without a graph.
void check_same_in(bool is_in_graph, double tolerance, auto f, const auto&... inputs) {
  const auto step = [&](const auto&... x) {
    return is_in_graph ? cuda::Graph()([&] { return f(x...); }) : f(x...);
  };
  check_same(tolerance, step, inputs...);
}

constexpr auto multiplied = [](auto a, auto b) { return matmul(a, b); };
constexpr auto through = [](auto layer, auto x) { return layer(x); };

}  // namespace

TEST_CASE("cuBLASLt takes ordinary products, in every precision") {
  using enum cuda::Precision;
  const Setting set(detail::gpu::process.precision, GENERATE(float32, tf32, bfloat16, float16));
  const Counts declined = declined_in([] {
    check_same_gradients(0.2, multiplied, drawn<float>(64, 32) / 8, drawn<float>(32, 48));
    check_same_gradients(0.2, multiplied, drawn<float>(3, 19, 23) / 8, drawn<float>(3, 23, 10));
    check_same_gradients(1e-12, multiplied, drawn<double>(19, 23), drawn<double>(23, 10));
    check_same(0.2, through, nn::Dense<float, 32, 16>(), drawn<float>(100, 32));
  });
  CHECK(declined == Counts{});
}

TEST_CASE("a product may have 7 million rows") {
  const bool is_in_graph = GENERATE(false, true);
  nn::Dense<float, 2, 1> layer;
  layer.weight = constant<float, Shape<2, 1>>({1, -3});
  layer.bias = vector_of({5.0F});
  constexpr Index rows = 7'000'000;
  auto x = zeros<float, Shape<dynamic, 2>>(rows);
  std::vector<float> expected(rows);
  x.mutate([&](auto values) {
    for (std::size_t row = 0; row < expected.size(); ++row) {
      values[2 * row] = static_cast<float>(row);
      values[2 * row + 1] = static_cast<float>(row % 7);
      expected[row] = values[2 * row] - 3 * values[2 * row + 1] + 5;
    }
  });
  const auto step = [&] { return to<Cuda>(layer)(to<Cuda>(x)); };
  const Index before = cuda::fallbacks().products;
  CHECK(((is_in_graph ? cuda::Graph()(step) : step()).to_vector() == expected));
  CHECK(cuda::fallbacks().products == before);
}

TEST_CASE("the rows of a transposed factor can be taken some at a time too", "[emulated]") {
  const Setting few(emulation().most_rows, long{detail::gpu::safe_rows});
  const auto of_weights = [](auto x, auto weights) {
    return grad([&](const auto& own) { return sum(matmul(x, own)); }, weights);
  };
  const Counts declined = declined_in([&] {
    check_same(0, of_weights, drawn_below<float>(9, 2, 300'000), drawn_below<float>(9, 300'000, 2));
  });
  CHECK(declined == Counts{3, 0, 0, 0});
}

TEST_CASE("a product whose algorithm is refused gets the next, and at last a plain kernel",
          "[emulated]") {
  const bool is_in_graph = GENERATE(false, true);
  const auto declined_with = [&](int refused) {
    const Setting refuses(emulation().refused_algorithms, refused);
    nn::Dense<float, 13, 7> layer;
    nn::initialize(layer.bias, nn::RandomNormal{});
    const auto x = drawn<float>((is_in_graph ? 200 : 300) + refused, 13);
    return declined_in([&] { check_same_in(is_in_graph, 1e-5, through, layer, x); });
  };
  CHECK(declined_with(1) == Counts{1, 0, 0, 0});
  CHECK(declined_with(1) == Counts{});
  CHECK(declined_with(3) == Counts{6, 1, 1, 0});
}

TEST_CASE("a product for which cuBLASLt has no algorithm has a plain kernel", "[emulated]") {
  const Setting declines(emulation().has_algorithms, false);
  const long before = emulation().products;
  const Counts declined = declined_in(
      [] { check_same_gradients(1e-4, multiplied, drawn<float>(19, 23), drawn<float>(23, 21)); });
  CHECK(emulation().products == before);
  // The product, and again with its two gradients.
  CHECK(declined == Counts{0, 0, 4, 0});
}

#ifdef WITH_CUDNN
TEST_CASE("cuDNN takes ordinary convolutions", "[.][cudnn]") {
  const UsingCudnn cudnn;
  const auto padded = [](auto x, auto filter) { return conv<Window{.padding = 1}>(x, filter); };
  const auto strided = [](auto x, auto filter) { return conv<Window{.stride = 2}>(x, filter); };
  const auto x = drawn<float>(4, 8, 8, 8);
  const Counts declined = declined_in([&] {
    check_same_gradients(1e-3, padded, x, drawn<float>(3, 3, 8, 16) / 8);
    check_same_gradients(1e-3, strided, x, drawn<float>(1, 1, 8, 16) / 8);
  });
  CHECK(declined == Counts{});
}

TEST_CASE("a convolution whose algorithm is refused gets the next, and at last its patches",
          "[.][cudnn][emulated]") {
  const UsingCudnn cudnn;
  const bool is_in_graph = GENERATE(false, true);
  nn::Conv2d<float, 2, 3, 3> layer;
  nn::initialize(layer.bias, nn::RandomNormal{});
  const auto declined_with = [&](int refused) {
    const auto x = drawn<float>((is_in_graph ? 10 : 20) + refused, 5, 5, 2);
    const Setting refuses(emulation().refused_algorithms, refused);
    const long before = emulation().convolutions;
    const Counts declined =
        declined_in([&] { check_same_in(is_in_graph, 1e-5, through, layer, x); });
    CHECK((emulation().convolutions > before) == (refused < 3));
    return declined;
  };
  CHECK(declined_with(2) == Counts{2, 0, 0, 0});
  // cuBLASLt refuses the product of the patches too.
  CHECK(declined_with(3) == Counts{9, 1, 1, 1});
}
#endif
