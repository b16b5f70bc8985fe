#pragma once

// One graph as TensorFlow's nodes. What does not depend on an input is a constant, however it was
// computed.

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tfdsl/io/graph/exporting.hpp"
#include "tfdsl/io/graph/lowering.hpp"

namespace tfdsl::detail::graph {

class GraphDefPrinter {
 public:
  explicit GraphDefPrinter(const Graph& graph) : graph_(graph) {}

  /// The inputs, and the nodes that an output needs. `are_batched` has a flag for each input.
  std::vector<Draft> operator()(const std::vector<bool>& are_batched) && {
    for (std::size_t i = 0; i < graph_.inputs.size(); ++i)
      add_input(graph_.inputs[i], are_batched[i]);
    for (const Node& node : graph_.nodes) add_op(node);
    std::set<std::string> needed;
    for (const auto& output : graph_.outputs) needed.insert(add_output(output));
    std::vector<Draft>& nodes = builder_.nodes;
    for (std::size_t i = nodes.size(); i-- > 0;) {
      if (needed.contains(nodes[i].name))
        needed.insert(nodes[i].inputs.begin(), nodes[i].inputs.end());
    }
    std::erase_if(nodes, [&](const Draft& node) {
      return !needed.contains(node.name) && node.op != "Placeholder";
    });
    return std::move(nodes);
  }

 private:
  static Declared checked(std::string_view op, const Edge& edge) {
    if (edge.dtype == DataType::string ||
        (is_plain_type(edge.dtype) && !is_complex_type(edge.dtype))) {
      return {edge.dtype, edge.extents};
    }
    refuse(op, fmt::format("it is of {}", edge.dtype));
  }

  /// The edge that this one only reshapes, or else itself.
  [[nodiscard]] EdgeId unshaped(EdgeId own) const {
    const auto source = graph_.edges[own].source;
    const bool is_reshaped =
        source && std::holds_alternative<op::Reshape>(graph_.nodes[*source].attributes);
    return is_reshaped ? graph_.nodes[*source].inputs[0] : own;
  }

  void add_input(const Terminal& input, bool is_batched) {
    const Declared declared = checked(input.name, graph_.edges[input.edge]);
    const PartialShape shape =
        shape_of(is_batched ? declared.extents.with(0, PartialShape::unknown) : declared.extents);
    builder_.enter("placeholder");
    const Port port =
        builder_.add("Placeholder", {}, declared, {{"dtype", declared.dtype}, {"shape", shape}});
    ports_[input.edge] = builder_.named(port, input.name);
  }

  std::string add_output(const Terminal& output) {
    const Edge& made = graph_.edges[unshaped(output.edge)];
    const char* const origin = made.is_live() ? "identity" : "constant";
    builder_.enter(made.is_live() && made.source ? graph_.nodes[*made.source].name : origin);
    check_not_read("export_graph", graph_.was_read, "the result");
    const Port port = port_of(output.edge);
    return builder_.named(builder_.apply("Identity", {port}, port.extents), output.name).name;
  }

  void add_op(const Node& node) {
    check_not_read("export_graph", node.is_after_read, node.name);
    if (node.is_gradient) refuse(fmt::format("the gradient of {}", node.name));
    if (node.inputs.empty()) refuse(node.name, "it draws random numbers");
    const auto is_live = [&](EdgeId own) { return own != no_edge && graph_.edges[own].is_live(); };
    if (std::ranges::none_of(node.inputs, is_live) ||
        std::holds_alternative<op::Reshape>(node.attributes))
      return;
    if (std::holds_alternative<Opaque>(node.attributes)) refuse(node.name);
    builder_.enter(node.name);
    std::vector<Port> inputs;
    inputs.reserve(node.inputs.size());
    for (const EdgeId input : node.inputs)
      inputs.push_back(input != no_edge ? port_of(input) : Port());
    const Edge& first = graph_.edges[node.outputs[0]];
    const std::vector<Port> results =
        Lowering(builder_, inputs, {first.dtype, first.extents})(node.attributes);
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      ports_[node.outputs[i]] =
          builder_.cast(results[i], checked(node.name, graph_.edges[node.outputs[i]]).dtype);
    }
  }

  Port port_of(EdgeId own) {
    const EdgeId whole = unshaped(own);
    if (!ports_.contains(whole)) {
      const Edge& edge = graph_.edges[whole];
      checked(builder_.origin(), edge);
      std::string path = edge.field;
      std::ranges::replace(path, '.', '/');
      const Port port = builder_.constant(edge.constant);
      ports_[whole] = path.empty() ? port : builder_.named(port, "weights/" + path);
    }
    return builder_.reshape(ports_[whole], graph_.edges[own].extents);
  }

  const Graph& graph_;
  Builder builder_;
  std::map<EdgeId, Port> ports_;
};

}  // namespace tfdsl::detail::graph
