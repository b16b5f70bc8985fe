#pragma once

// Records a function's ops as a graph, while they run on real values.

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <type_traits>
#include <utility>

#include "tfdsl/core/reflection/leaves.hpp"
#include "tfdsl/core/tape/observer.hpp"
#include "tfdsl/graph/graph.hpp"
#include "tfdsl/graph/views.hpp"

namespace tfdsl::detail::graph {

/// Whether attention, recurrent layers and the row norms are nodes, or the ops that they stand for.
enum class Fused { whole, composed };

/// Follows tensors by their buffers, which it holds so that no op writes over one.
class Trace {
 public:
  void name_fields(ModelView model) {
    model.each([&](const Field& field, const Leaf& leaf) {
      fields_.emplace(leaf.read().buffer.get(), field.path());
    });
  }

  void add_input(std::string name, const Array& array) {
    graph_.inputs.push_back(
        {std::move(name), remember(array, {array.buffer->dtype, array.extents})});
  }

  void add_output(std::string name, const Array& array) {
    graph_.outputs.push_back({std::move(name), edge_of(array)});
  }

  void note_read(const Array& array) {
    const auto found = known_.find(array.buffer.get());
    graph_.was_read =
        graph_.was_read || (found != known_.end() && graph_.edges[found->second.edge].is_live());
  }

  void add_op(const OpRun& op, Arrays outputs) {
    Node node{.name = op.name, .is_gradient = op.is_backward, .is_after_read = graph_.was_read};
    if (op.is_backward) return graph_.nodes.push_back(std::move(node));
    const Array* mask = nullptr;
    op.attributes.visit(
        [&](const auto& told) { node.attributes = owned(told, op.inputs, outputs, mask); });
    // Its result has the buffer of its input, and gets a node where it is used.
    if (std::holds_alternative<op::Reshape>(node.attributes)) return;
    for (const Array* input : op.inputs)
      node.inputs.push_back(input != nullptr && input->buffer ? edge_of(*input) : no_edge);
    if (mask != nullptr) node.inputs.push_back(edge_of(*mask));
    const bool is_live = node.inputs.empty() || std::ranges::any_of(node.inputs, [&](EdgeId input) {
                           return input != no_edge && graph_.edges[input].is_live();
                         });
    for (const Array* output : outputs) {
      if (output == nullptr || !output->buffer) continue;
      node.outputs.push_back(remember(*output, {output->buffer->dtype,
                                                output->extents,
                                                is_live ? Array{} : output->detached(),
                                                {},
                                                graph_.nodes.size()}));
    }
    graph_.nodes.push_back(std::move(node));
    // No later op can meet a tensor that only the trace holds.
    if (known_.size() >= 2 * kept_) {
      std::erase_if(known_, [](const auto& entry) { return entry.second.held.is_exclusive(); });
      kept_ = std::max<std::size_t>(known_.size(), 4);
    }
  }

  Graph finish() && { return std::move(graph_); }

 private:
  struct Known {
    Array held;
    EdgeId edge;
  };

  template <class Told>
  static Attributes owned(const Told& told, Arrays inputs, Arrays outputs, const Array*& mask) {
    if constexpr (std::is_same_v<Told, op::Formula>) {
      return Formula(told);
    } else if constexpr (std::is_same_v<Told, op::Extract>) {
      return as_slice(told, inputs[0]->extents);
    } else if constexpr (std::is_same_v<Told, op::Embed>) {
      return as_pad(told, outputs[0]->extents);
    } else if constexpr (std::is_same_v<Told, op::Attend>) {
      Attend own{told, told.mask != nullptr};
      mask = std::exchange(own.mask, nullptr);
      return own;
    } else {
      return told;
    }
  }

  EdgeId add_edge(Edge edge) {
    graph_.edges.push_back(std::move(edge));
    return graph_.edges.size() - 1;
  }

  EdgeId remember(const Array& array, Edge edge) {
    const EdgeId added = add_edge(std::move(edge));
    known_.emplace(array.buffer.get(), Known{array.detached(), added});
    return added;
  }

  EdgeId edge_of(const Array& array) {
    const auto found = known_.find(array.buffer.get());
    if (found == known_.end()) {
      const auto field = fields_.find(array.buffer.get());
      return remember(array, {array.buffer->dtype, array.extents, array.detached(),
                              field != fields_.end() ? field->second : ""});
    }
    const EdgeId whole = found->second.edge;
    if (graph_.edges[whole].extents == array.extents) return whole;
    const EdgeId reshaped = add_edge({array.buffer->dtype,
                                      array.extents,
                                      graph_.edges[whole].is_live() ? Array{} : array.detached(),
                                      {},
                                      graph_.nodes.size()});
    graph_.nodes.push_back({"reshape", op::Reshape{}, {whole}, {reshaped}});
    return reshaped;
  }

  Graph graph_;
  std::map<const Buffer*, Known> known_;
  std::size_t kept_ = 4;
  std::map<const Buffer*, std::string> fields_;
};

/// Tells a trace of the ops on its thread, while it lives.
class Tracer final : Observer {
 public:
  Tracer(Trace& trace, Fused fused) : trace_(trace), fused_(fused) {}

 private:
  [[nodiscard]] bool wants_composition(const AttributeSource& attributes) const override {
    bool is_explained = false;
    attributes.visit([&](const auto& /*told*/) { is_explained = true; });
    return fused_ == Fused::composed || !is_explained;
  }

  void read(const Array& array) const override { trace_.note_read(array); }

  void before(const OpRun& op) const override { held_ = hold(op.inputs); }

  void after(const OpRun& op, Arrays outputs) const override { trace_.add_op(op, outputs); }

  Trace& trace_;
  Fused fused_;
  mutable PoolVector<Array> held_;
};

}  // namespace tfdsl::detail::graph
