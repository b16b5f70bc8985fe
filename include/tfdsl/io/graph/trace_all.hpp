#pragma once

// Traces a function at each trial batch size, and makes one graph of the traces.

#include <cstddef>
#include <optional>
#include <vector>

#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/graph/open_batch.hpp"
#include "tfdsl/io/graph/printer.hpp"

namespace tfdsl::detail::graph {

inline bool is_batched(const Leaf& leaf) {
  return leaf.dims->rank > 0 && !is_static_code((*leaf.dims)[0]);
}

TFDSL_ENTRY_POINT io::GraphDef trace_all(const TracedCall& call) {
  std::vector<Array> examples;
  std::vector<bool> are_batched;
  std::optional<Port> batched;
  call.inputs.each([&](const Field& field, const Leaf& leaf) {
    const Array& example = examples.emplace_back(leaf.read());
    are_batched.push_back(is_batched(leaf));
    if (!is_plain_type(leaf.dtype) && leaf.dtype != DataType::string) {
      refuse(port_name("input", field), fmt::format("it is of {}", leaf.dtype));
    }
    if (!is_batched(leaf)) return;
    if (!batched) batched = Port{Declared::of(example), legal_name(port_name("input", field))};
    if (example.extents[0] == batched->extents[0]) return;
    fail<ShapeError>("export_graph: the inputs must share one batch size, but have sizes {} and {}",
                     Sizes{batched->extents}, Sizes{example.extents});
  });
  Traces traces;
  for (std::size_t k = 0; k < (batched ? traces.size() : 1); ++k) {
    std::vector<Extents> sizes;
    sizes.reserve(examples.size());
    for (std::size_t i = 0; i < examples.size(); ++i) {
      sizes.push_back(are_batched[i] ? examples[i].extents.with(0, trial_sizes.at(k))
                                     : examples[i].extents);
    }
    Graph graph;
    try {
      graph = traced(call, examples, sizes, Fused::composed);
    } catch (const Error& error) {
      if (!batched) throw;
      fail<ValueError>("export_graph: on a trial batch of {}: {}", trial_sizes.at(k), error.what());
    }
    traces.at(k) = GraphDefPrinter(graph)(are_batched);
  }
  io::GraphDef graph;
  for (const Draft& node : batched ? BatchOpener (*batched)(traces) : traces[0]) {
    graph.nodes.push_back(encoded(node));
  }
  return graph;
}

}  // namespace tfdsl::detail::graph
