#include <tfdsl/graph/tracer.hpp>

#include "support/test.hpp"

namespace traces {
namespace {

namespace graph = detail::graph;

graph::Graph graph_of(const auto& f, const auto& x, graph::Fused fused = graph::Fused::whole) {
  graph::Trace trace;
  trace.add_input("x", detail::Access::value(x));
  const auto y = [&] {
    const graph::Tracer tracer(trace, fused);
    return f(x);
  }();
  trace.add_output("y", detail::Access::value(y));
  return std::move(trace).finish();
}

template <class Attributes>
std::ptrdiff_t count_of(const graph::Graph& whole) {
  return std::ranges::count_if(whole.nodes, [](const graph::Node& node) {
    return std::holds_alternative<Attributes>(node.attributes);
  });
}

TEST_CASE("a graph outlives the ops and the numbers that it was made from") {
  const auto whole = graph_of([](const auto& x) { return x * 2.5F; }, ones<float, Shape<3>>());
  REQUIRE(whole.nodes.size() == 1);
  const auto& steps = std::get<graph::Formula>(whole.nodes[0].attributes).steps;
  REQUIRE(steps.size() == 3);
  CHECK(*static_cast<const float*>(steps[1].number.bytes()) == 2.5F);
  CHECK(steps[2].function == graph::id<detail::formula::Multiply>);
  CHECK(whole.nodes[0].inputs[0] == whole.inputs[0].edge);
  CHECK(whole.nodes[0].outputs[0] == whole.outputs[0].edge);
}

TEST_CASE("a slice keeps its bounds, axis by axis") {
  const auto cut = [](const auto& x) {
    return strided_slice(x, 1, Slice{.begin = -2, .step = -2});
  };
  const auto own =
      std::get<graph::Slice>(graph_of(cut, ones<float, Shape<3, 7, 2>>()).nodes[0].attributes);
  CHECK(own.begin == detail::extents_of(1, 5, 0));
  CHECK(own.steps == detail::extents_of(1, -2, 1));
  CHECK(own.sizes == detail::extents_of(1, 3, 2));
  CHECK(own.cuts.begin[1] == -2);
}

TEST_CASE("recurrent layers and attention are one node each, or else their parts") {
  const nn::Lstm<float, 4, 4> lstm;
  const nn::MultiHeadAttention<float, 4, 2> attention;
  const auto both = [&](const auto& x) { return attention(lstm(x).outputs); };
  const auto x = ones<float, Shape<2, 5, 4>>();
  CHECK(count_of<detail::op::Recur>(graph_of(both, x)) == 1);
  CHECK(count_of<graph::Attend>(graph_of(both, x)) == 1);
  const auto parts = graph_of(both, x, graph::Fused::composed);
  CHECK(count_of<detail::op::Recur>(parts) + count_of<graph::Attend>(parts) == 0);
  // One for each step, one for the inputs, and four in the attention.
  CHECK(count_of<detail::op::Product>(parts) == 5 + 1 + 4);
}

TEST_CASE("only what depends on an input is live, however often buffers are used again") {
  const auto chain = [](auto x) {
    for (int turn = 0; turn < 50; ++turn) x = x + exp(ones<float, Shape<3>>());
    return x;
  };
  const auto whole = graph_of(chain, ones<float, Shape<3>>());
  CHECK(std::ranges::count_if(whole.edges, &graph::Edge::is_live) == 1 + 50);
  CHECK(whole.edges.size() == 1 + 3 * 50);
}

}  // namespace
}  // namespace traces
