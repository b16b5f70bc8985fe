// That TensorFlow computes the same with these graphs is shown by scripts/interop.

#include "files.hpp"

namespace graphs {
namespace {

using Rows = Floats<batch, 4>;

struct Classifier {
  nn::Dense<float, 4, 2> layer;
  TFDSL_FIELDS(Classifier, layer);
  auto operator()(const Rows& x) const { return softmax(layer(x)); }
};

const io::NodeDef& node(const io::GraphDef& graph, const std::string& name) {
  const auto found = std::ranges::find(graph.nodes, name, &io::NodeDef::name);
  REQUIRE(found != graph.nodes.end());
  return *found;
}

/// Such as "Relu(input)", with the values of the constants.
std::string spelt(const io::GraphDef& graph, const std::string& name) {
  const io::NodeDef& own = node(graph, name);
  if (own.op == "Placeholder") return name;
  if (own.op == "Const") {
    return name.starts_with("weights/") ? name : text(own.attributes.at("value").get<AnyTensor>());
  }
  if (name == "batch_size/GatherV2") return "n";
  std::string inputs;
  for (const std::string& input : own.inputs) {
    inputs += (inputs.empty() ? "" : ", ") + spelt(graph, input);
  }
  return own.op == "Identity" ? inputs : own.op + '(' + inputs + ')';
}

std::string traced(const auto& f) {
  return spelt(io::export_graph(f, ones<float, Shape<batch, 4>>(1)), "output");
}

TEST_CASE("a model becomes a graph with its weights, and an open batch size") {
  const Classifier model;
  const auto graph = io::from_proto<io::GraphDef>(io::to_proto(io::export_graph(model, Rows())));
  CHECK(spelt(graph, "output") ==
        "Softmax(BiasAdd(MatMul(input, weights/layer/weight), weights/layer/bias))");
  CHECK(node(graph, "input").attributes.at("shape") == PartialShape{-1, 4});
  CHECK(node(graph, "weights/layer/weight").attributes.at("value") == model.layer.weight);
}

TEST_CASE("a function that TensorFlow lacks is written out in others") {
  CHECK(traced([](const Rows& x) { return silu(x); }).find("Sigmoid(input)") != std::string::npos);
  CHECK(traced([](const Rows& x) { return logsumexp<1>(x); }).find("Log(") != std::string::npos);
  CHECK(traced([](const Rows& x) { return leaky_relu(x); }).starts_with("SelectV2(Less(0, input)"));
}

TEST_CASE("what depends on the batch size is computed from it") {
  CHECK(traced([](const Rows& x) { return reshape<Shape<batch, 2, 2>>(x); }) ==
        "Reshape(input, Pack(Mul(n, 1), 2, 2))");
  CHECK(traced([](const Rows& x) { return mean(x); }) ==
        "Div(Sum(input, [0, 1]), Mul(Cast(n), 4))");
  CHECK(traced([](const Rows& x) { return x + fill<float, Shape<batch, 4>>(2, x.dim(0)); }) ==
        "AddV2(input, BroadcastTo([[2, 2, 2, 2]], Pack(Mul(n, 1), 4)))");
  CHECK_FAILS(ValueError,
              "multiply cannot be exported: it takes a constant that changes with the batch size",
              traced([](const Rows& x) { return x * (1.0F / static_cast<float>(x.dim(0))); }));
  CHECK_FAILS(ValueError, "runs other ops there for another batch size",
              traced([](const Rows& x) { return x.dim(0) > 15 ? exp(x) : -x; }));
}

TEST_CASE("a slice of the batch is exported only if it holds at every batch size") {
  for (const Slice& cut : {Slice{.end = 64}, Slice{.begin = -8}, Slice{.step = 2}}) {
    CHECK_FAILS(ValueError, "strided_slice cannot be exported",
                traced([&](const Rows& x) { return strided_slice(x, cut); }));
  }
  CHECK_FAILS(ValueError, "on a trial batch of 13: slice: 20 positions",
              traced([](const Rows& x) { return slice<0>(x, 0, 20); }));
}

TEST_CASE("a formula is spelt out, and any op on constants is folded") {
  CHECK(traced([](const Rows& x) {
          return fuse([](auto a) { return where(a > 1, sin(a), 3 * a); }, x);
        }) == "SelectV2(Greater(input, 1), Sin(input), Mul(3, input))");
  CHECK(traced([](const Rows& x) { return x * cumsum<0>(ones<float, Shape<4>>()); }) ==
        "Mul(input, [1, 2, 3, 4])");
}

TEST_CASE("several inputs and outputs are named by their paths") {
  const auto graph = io::export_graph(
      [](const Rows& a, const Floats<4>& b) { return std::pair(a - b, -b); }, Rows(), Floats<4>());
  CHECK((spelt(graph, "output_0") == "Sub(input_0, input_1)" &&
         spelt(graph, "output_1") == "Neg(input_1)"));
  CHECK(node(graph, "input_1").attributes.at("shape") == PartialShape{4});
}

TEST_CASE("any other op is refused by name") {
  CHECK_FAILS(ValueError, "append cannot be exported", traced([](Rows x) {
                append(x, x);
                return relu(x);
              }));
  CHECK_FAILS(ValueError, "export_graph: cumsum cannot be exported",
              traced([](const Rows& x) { return cumsum<1>(x); }));
  CHECK_FAILS(ValueError, "random_normal cannot be exported: it draws random numbers",
              traced([](const Rows& x) { return x + random_normal<float, Shape<4>>(); }));
  CHECK_FAILS(ValueError, "the gradient of sum cannot",
              traced([](const Rows& x) { return grad([](const Rows& y) { return sum(y); }, x); }));
  CHECK_FAILS(ValueError, "in or just before exp, elements that depend on the inputs are read",
              traced([](const Rows& x) { return x.at(0, 0) > 0 ? exp(x) : x; }));
  CHECK_FAILS(ValueError, "just before the result", traced([](Rows x) {
                x.mutate([](auto values) { values[0] = 0; });
                return x;
              }));
}

}  // namespace
}  // namespace graphs
