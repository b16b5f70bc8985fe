#pragma once

#include <cstddef>
#include <variant>
#include <vector>

#include "tfdsl/graph/graph.hpp"
#include "tfdsl/io/onnx/sizes.hpp"

namespace tfdsl::detail::onnx {

/// One node of all the traces, while it is printed.
struct Site {
  Writer& writer;
  SizeRules& rules;
  const Trials<graph::Graph>& graphs;
  std::size_t position;
  std::vector<Wire> inputs;

  [[nodiscard]] const graph::Node& node(std::size_t trial = 0) const {
    return graphs[trial].nodes[position];
  }

  template <class Own>
  [[nodiscard]] const Own& attributes(std::size_t trial) const {
    return std::get<Own>(node(trial).attributes);
  }

  [[nodiscard]] Trials<Extents> sizes_of(graph::EdgeId edge) const {
    return in_each_trial([&](std::size_t k) { return graphs[k].edges[edge].extents; });
  }
  [[nodiscard]] Trials<Extents> input_sizes(std::size_t input) const {
    return sizes_of(node().inputs[input]);
  }
  [[nodiscard]] Trials<Extents> result_sizes() const { return sizes_of(node().outputs[0]); }
  [[nodiscard]] DataType result_dtype() const { return graphs[0].edges[node().outputs[0]].dtype; }

  /// A number that must be the same in all the traces.
  [[nodiscard]] Index fixed(const Trials<Index>& number) const {
    if (!is_fixed(number))
      refuse(writer.origin, "one of its settings changes with the sizes of the inputs");
    return number[0];
  }

  /// `x`, of the sizes `from`, in the sizes of the result.
  [[nodiscard]] Wire shaped_as_result(const Wire& x, const Trials<Extents>& from) const {
    return from == result_sizes() ? x : rules.reshaped(x, result_sizes());
  }
};

}  // namespace tfdsl::detail::onnx
