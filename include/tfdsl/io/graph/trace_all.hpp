#pragma once

// Traces a function at each trial batch size, and makes one graph of the traces.

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/graph/open_batch.hpp"
#include "tfdsl/io/graph/tracer.hpp"

namespace tfdsl::detail::graph {

inline bool is_batched(const Leaf& leaf) {
  return leaf.dims->rank > 0 && !is_static_code((*leaf.dims)[0]);
}

inline std::string node_name(const char* kind, const Field& field) {
  const std::string path = field.path();
  return path.empty() ? kind : fmt::format("{}_{}", kind, path);
}

/// A tensor of its own with the example's elements over and over; with zeros if that has none.
inline Array cycled(const Array& example, const Extents& extents) {
  const Array array = Declared{example.buffer->dtype, extents}.make("export_graph");
  const auto fill = [](auto from, auto to) {
    for (std::size_t i = 0; i < to.size(); ++i) {
      to[i] = from.empty() ? std::remove_cvref_t<decltype(to[i])>() : from[i % from.size()];
    }
  };
  array.buffer->dtype == DataType::string ? fill(strings_of(example), strings_of(array))
                                          : fill(elements_of(example), elements_of(array));
  return array;
}

inline void trace_once(Trace& trace, const std::optional<ModelView>& weights,
                       const std::function<void(const std::function<void(ModelView)>&)>& run) {
  if (weights) trace.name_weights(*weights);
  std::optional<Tracer> tracer(std::in_place, trace);
  run([&](ModelView results) {
    tracer.reset();
    results.each([&](const Field& field, const Leaf& leaf) {
      trace.add_output(node_name("output", field), leaf.read());
    });
  });
}

/// `run(take)` calls the function on `inputs`, which are the exporter's own, and then hands its
/// results to `take`.
TFDSL_ENTRY_POINT io::GraphDef trace_all(
    ModelView inputs, const std::optional<ModelView>& weights,
    const std::function<void(const std::function<void(ModelView)>&)>& run) {
  std::vector<Array> examples;
  std::optional<Port> batched;
  inputs.each([&](const Field& field, const Leaf& leaf) {
    const Array& example = examples.emplace_back(leaf.read());
    if (!is_plain_type(leaf.dtype) && leaf.dtype != DataType::string) {
      refuse(node_name("input", field), fmt::format("it is of {}", leaf.dtype));
    }
    if (!is_batched(leaf)) return;
    if (!batched) batched = Port{Declared::of(example), legal_name(node_name("input", field))};
    if (example.extents[0] == batched->extents[0]) return;
    fail<ShapeError>("export_graph: the inputs must share one batch size, but have sizes {} and {}",
                     Sizes{batched->extents}, Sizes{example.extents});
  });
  Traces traces;
  for (std::size_t k = 0; k < (batched ? traces.size() : 1); ++k) {
    Trace trace;
    auto example = examples.begin();
    inputs.each([&](const Field& field, const Leaf& leaf) {
      *leaf.array = cycled(*example, is_batched(leaf) ? example->extents.with(0, trial_sizes.at(k))
                                                      : example->extents);
      trace.add_input(node_name("input", field), *leaf.array, is_batched(leaf));
      ++example;
    });
    try {
      trace_once(trace, weights, run);
    } catch (const Error& error) {
      if (!batched || std::string_view(error.what()).starts_with("export_graph")) throw;
      fail<ValueError>("export_graph: on a trial batch of {}: {}", trial_sizes.at(k), error.what());
    }
    traces.at(k) = std::move(trace).finish();
  }
  io::GraphDef graph;
  for (const Draft& node : batched ? BatchOpener (*batched)(traces) : traces[0]) {
    graph.nodes.push_back(encoded(node));
  }
  return graph;
}

}  // namespace tfdsl::detail::graph
