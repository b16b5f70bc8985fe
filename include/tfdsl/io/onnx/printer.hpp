#pragma once

// The traces of a function as one ONNX graph.

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tfdsl/io/onnx/formulas.hpp"
#include "tfdsl/io/onnx/networks.hpp"
#include "tfdsl/io/onnx/trials.hpp"
#include "tfdsl/ops/packed_floats.hpp"

namespace tfdsl::detail::onnx {

/// A dimension of the inputs that stays open.
struct Symbol {
  std::string name;
  Trials<Index> size;
};

inline void check_exportable(const graph::Graph& own) {
  for (const graph::Node& node : own.nodes) {
    graph::check_not_read("save_onnx", node.is_after_read, node.name);
    if (node.is_gradient) refuse(fmt::format("the gradient of {}", node.name));
  }
  graph::check_not_read("save_onnx", own.was_read, "the result");
}

class Printer {
 public:
  Printer(const Trials<graph::Graph>& graphs, std::vector<Symbol> symbols)
      : graphs_(graphs), first_(graphs[0]), symbols_(std::move(symbols)), rules_(writer_) {}

  /// The bytes of the file.
  std::string operator()(const std::vector<std::string>& inputs,
                         const std::vector<std::string>& outputs) && {
    for (const graph::Graph& own : graphs_) {
      check_exportable(own);
      check_same_ops(first_, own);
    }
    for (const auto* const names : {&inputs, &outputs}) {
      for (const std::string& name : *names) writer_.reserve(name);
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const graph::EdgeId edge = first_.inputs[i].edge;
      writer_.origin = inputs[i];
      writer_.add_input(keep(edge, {inputs[i], first_.edges[edge].dtype}), stated_sizes(edge));
    }
    const std::vector<bool> needed = needed_nodes();
    for (std::size_t i = 0; i < needed.size(); ++i) {
      if (needed[i] && first_.edges[first_.nodes[i].outputs[0]].is_live()) add_node(i);
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      writer_.origin = outputs[i];
      writer_.add_output(outputs[i], wire_of(first_.outputs[i].edge),
                         stated_sizes(first_.outputs[i].edge));
    }
    return std::move(writer_).finish();
  }

 private:
  [[nodiscard]] Trials<Array> values_of(graph::EdgeId edge) const {
    return in_each_trial([&](std::size_t k) { return graphs_[k].edges[edge].constant; });
  }

  [[nodiscard]] Trials<Extents> sizes_of(graph::EdgeId edge) const {
    return in_each_trial([&](std::size_t k) { return graphs_[k].edges[edge].extents; });
  }

  /// Whether its node is printed. Otherwise it is written as a constant, however it was computed.
  [[nodiscard]] bool is_computed(graph::EdgeId id) const {
    const graph::Edge& edge = first_.edges[id];
    if (!edge.source) return false;
    const graph::Attributes& attributes = first_.nodes[*edge.source].attributes;
    return edge.is_live() ||
           (!std::holds_alternative<graph::Opaque>(attributes) && !is_fixed(values_of(id)));
  }

  [[nodiscard]] std::vector<bool> needed_nodes() const {
    std::vector<bool> needed(first_.nodes.size());
    const auto need = [&](graph::EdgeId edge) {
      if (edge != graph::no_edge && is_computed(edge))
        needed[first_.edges[edge].source.value_or(0)] = true;
    };
    for (const graph::Terminal& output : first_.outputs) need(output.edge);
    for (std::size_t i = needed.size(); i-- > 0;) {
      if (needed[i]) std::ranges::for_each(first_.nodes[i].inputs, need);
    }
    return needed;
  }

  [[nodiscard]] StatedSizes stated_sizes(graph::EdgeId edge) const {
    StatedSizes stated;
    for (int axis = 0; axis < first_.edges[edge].extents.rank; ++axis) {
      const Trials<Index> size = size_along(sizes_of(edge), axis);
      const auto symbol = std::ranges::find(symbols_, size, &Symbol::size);
      auto& own = stated.emplace_back();
      if (is_fixed(size)) own = size[0];
      if (symbol != symbols_.end()) own = symbol->name;
    }
    return stated;
  }

  const Wire& keep(graph::EdgeId edge, const Wire& wire) {
    rules_.learn(wire, sizes_of(edge));
    return wires_[edge] = wire;
  }

  Wire wire_of(graph::EdgeId id) {
    if (const auto found = wires_.find(id); found != wires_.end()) return found->second;
    const graph::Edge& edge = first_.edges[id];
    // What follows from sizes alone is printed late, when its rules can use more tensors.
    if (is_computed(id)) {
      const std::string user = writer_.origin;
      add_node(edge.source.value_or(0));
      writer_.origin = user;
      return wires_.at(id);
    }
    const Trials<Array> values = values_of(id);
    if (!is_fixed(values)) return keep(id, OpenConstant(writer_, rules_, values)());
    // The floats of a packed weight must not stay with it.
    const bool is_packed = packed_weight(edge.constant) != nullptr;
    return keep(id, writer_.constant(is_packed ? unpacked(Value<float, Cpu>{on_host(edge.constant)})
                                               : edge.constant,
                                     edge.field));
  }

  std::vector<Wire> formula_results(const Site& at, const graph::Formula& own) {
    const auto number = [&](std::size_t step) {
      const auto values = in_each_trial(
          [&](std::size_t k) { return at.attributes<graph::Formula>(k).steps[step].number; });
      return OpenConstant(writer_, rules_, values)();
    };
    std::vector<Wire> results = FormulaPrinter(writer_, own.dtype)(own, at.inputs, number);
    // A formula that leaves out an operand has the sizes of all of them too.
    std::size_t used = 0;
    for (std::size_t i = 0; i < at.inputs.size(); ++i) {
      const auto is_it = [&](const auto& step) {
        return step.kind == Term::Kind::argument && std::cmp_equal(step.value, i);
      };
      if (at.inputs[i].name.empty() || std::ranges::any_of(own.steps, is_it)) ++used;
    }
    if (results.size() == 1 && used == at.inputs.size()) return results;
    for (const Wire& input : at.inputs) {
      if (input.name.empty()) continue;
      const Wire more = writer_.add("Shape", {input}, DataType::int64);
      for (Wire& result : results) result = writer_.add("Expand", {result, more});
    }
    return results;
  }

  void add_node(std::size_t position) {
    const graph::Node& node = first_.nodes[position];
    writer_.origin = node.name;
    Site at{writer_, rules_, graphs_, position, {}};
    for (const graph::EdgeId input : node.inputs)
      at.inputs.push_back(input != graph::no_edge ? wire_of(input) : Wire());
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] != graph::no_edge) rules_.learn(at.inputs[i], at.input_sizes(i));
    }
    const auto results = std::visit(
        [&]<class Own>(const Own& own) -> std::vector<Wire> {
          if constexpr (std::is_same_v<Own, graph::Formula>) {
            return formula_results(at, own);
          } else if constexpr (requires { onnx::print(at, own); }) {
            return {onnx::print(at, own)};
          } else {
            refuse(node.name);
          }
        },
        node.attributes);
    for (std::size_t i = 0; i < node.outputs.size(); ++i)
      keep(node.outputs[i], writer_.cast(results[i], first_.edges[node.outputs[i]].dtype));
  }

  const Trials<graph::Graph>& graphs_;
  const graph::Graph& first_;
  std::vector<Symbol> symbols_;
  Writer writer_;
  SizeRules rules_;
  std::map<graph::EdgeId, Wire> wires_;
};

}  // namespace tfdsl::detail::onnx
