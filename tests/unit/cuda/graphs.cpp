// A graph whose steps have several shapes.

#include "beside.hpp"

namespace {

/// Takes `f` of a batch of each size through `graph`, beside the CPU. Gives its count of builds.
Index builds_after(cuda::Graph& graph, const std::vector<Index>& sizes, auto draw, auto f) {
  for (const Index rows : sizes) {
    const auto step = [&](const auto& x) { return graph([&] { return f(x); }); };
    const auto x = draw(rows);
    check_close(numbers(step(to<Cuda>(x))), numbers(f(x)), 1e-4);
  }
  return graph.build_count();
}

constexpr auto draw_rows = [](Index rows) { return drawn<float>(rows, 8); };
constexpr auto gram = [](const auto& x) { return matmul(x, transpose(x)); };

}  // namespace

TEST_CASE("a graph is built for each shape of a product, and is kept for when that comes again") {
  cuda::Graph graph;
  CHECK(builds_after(graph, {128, 96, 8}, draw_rows, gram) == 3);
  CHECK(builds_after(graph, {128, 128, 8, 96, 128}, draw_rows, gram) == 3);
}

TEST_CASE("a graph is updated to other addresses and numbers") {
  cuda::Graph graph;
  std::vector<Matrix<float>> expected;
  std::vector<Tensor<float, Shape<dynamic, dynamic>, Cuda>> found;
  for (const float scale : {1.0F, 2.0F, 3.0F}) {
    const auto x = draw_rows(128);
    const auto moved = to<Cuda>(x);
    expected.push_back(gram(scale * x));
    found.push_back(graph([&] { return gram(scale * moved); }));
  }
  check_close(numbers(found), numbers(expected), 1e-4);
  CHECK(graph.build_count() == 1);
}

TEST_CASE("of over 16 graphs, the one that has gone unused longest is dropped") {
  cuda::Graph graph;
  std::vector<Index> sizes;
  for (Index rows = 2; rows < 18; ++rows) sizes.push_back(rows);
  CHECK(builds_after(graph, sizes, draw_rows, gram) == 16);
  CHECK(builds_after(graph, {2, 18, 2, 4}, draw_rows, gram) == 17);
  CHECK(builds_after(graph, {3}, draw_rows, gram) == 18);
}

#ifdef WITH_CUDNN
TEST_CASE("a graph is built for each shape of a convolution through cuDNN", "[.][cudnn]") {
  const UsingCudnn cudnn;
  const auto draw = [](Index images) { return drawn<float>(images, 1, 2, 1); };
  const auto convolved = []<class X>(const X& x) {
    return conv(x, ones<float, Shape<1, 2, 1, 4>, typename X::device_type>());
  };
  cuda::Graph graph;
  CHECK(builds_after(graph, {128, 96, 8, 128, 8}, draw, convolved) == 3);
}
#endif
