#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tfdsl/core/reflection/leaves.hpp"
#include "tfdsl/core/tape/observer.hpp"
#include "tfdsl/io/graph/lowering.hpp"

namespace tfdsl::detail::graph {

/// Follows tensors from the inputs by their buffers, which it holds so that no op reuses one. What
/// does not depend on an input is a constant, however it was computed.
class Trace {
 public:
  void name_weights(ModelView model) {
    model.each([&](const Field& field, const Leaf& leaf) {
      std::string path = field.path();
      std::ranges::replace(path, '.', '/');
      weight_names_.emplace(leaf.read().buffer.get(), "weights/" + path);
    });
  }

  void add_input(const std::string& name, const Array& array, bool is_batched) {
    const Declared declared = checked(name, array);
    const PartialShape shape =
        shape_of(is_batched ? array.extents.with(0, PartialShape::unknown) : array.extents);
    builder_.enter("placeholder");
    const Port port =
        builder_.add("Placeholder", {}, declared, {{"dtype", declared.dtype}, {"shape", shape}});
    known_.emplace(array.buffer.get(), Known{array, builder_.named(port, name), true, "identity"});
  }

  void add_output(const std::string& name, const Array& array) {
    const auto made = known_.find(array.buffer.get());
    builder_.enter(made != known_.end() ? made->second.origin : "constant");
    check_not_read("the result");
    outputs_.push_back(
        builder_.named(builder_.apply("Identity", {port_of(array)}, array.extents), name).name);
  }

  void note_read(const Array& array) { was_read_ = was_read_ || is_live(&array); }

  void add_op(const OpRun& op, Arrays outputs) {
    check_not_read(op.name);
    if (op.is_backward) refuse(fmt::format("the gradient of {}", op.name));
    if (op.inputs.empty()) refuse(op.name, "it draws random numbers");
    if (std::ranges::none_of(op.inputs, [&](const Array* input) { return is_live(input); })) return;
    const OpAttributes attributes = op.attributes();
    if (attributes.action == OpKind::unknown) refuse(op.name);
    builder_.enter(op.name);
    std::vector<Port> inputs;
    for (const Array* input : op.inputs) {
      inputs.push_back(input != nullptr ? port_of(*input) : Port());
    }
    const std::vector<Port> results = Lowering(builder_, attributes, inputs, *outputs[0])();
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const Array& output = *outputs[i];
      known_.emplace(
          output.buffer.get(),
          Known{output.detached(), builder_.cast(results[i], checked(op.name, output).dtype), true,
                op.name});
    }
  }

  /// The inputs, and the nodes that an output needs.
  std::vector<Draft> finish() && {
    std::set<std::string> needed(outputs_.begin(), outputs_.end());
    std::vector<Draft>& nodes = builder_.nodes;
    for (std::size_t i = nodes.size(); i-- > 0;) {
      if (needed.contains(nodes[i].name)) {
        needed.insert(nodes[i].inputs.begin(), nodes[i].inputs.end());
      }
    }
    std::erase_if(nodes, [&](const Draft& node) {
      return !needed.contains(node.name) && node.op != "Placeholder";
    });
    return std::move(nodes);
  }

 private:
  struct Known {
    Array held;
    Port port;
    /// Whether it depends on an input.
    bool is_live;
    std::string origin;
  };

  static Declared checked(std::string_view op, const Array& array) {
    const Declared declared = Declared::of(array);
    if (declared.dtype == DataType::string ||
        (is_plain_type(declared.dtype) && !is_complex_type(declared.dtype))) {
      return declared;
    }
    refuse(op, fmt::format("it is of {}", declared.dtype));
  }

  [[nodiscard]] bool is_live(const Array* array) const {
    const auto found = array != nullptr ? known_.find(array->buffer.get()) : known_.end();
    return found != known_.end() && found->second.is_live;
  }

  void check_not_read(std::string_view op) const {
    if (!was_read_) return;
    fail<ValueError>(
        "export_graph: in or just before {}, elements that depend on the inputs are read as C++ "
        "values, as by item() or mutate()",
        op);
  }

  Port port_of(const Array& array) {
    auto found = known_.find(array.buffer.get());
    if (found == known_.end()) {
      checked(builder_.origin(), array);
      Port port = builder_.constant(array);
      if (const auto name = weight_names_.find(array.buffer.get()); name != weight_names_.end()) {
        port = builder_.named(port, name->second);
      }
      found = known_.emplace(array.buffer.get(), Known{array.detached(), port, false, "constant"})
                  .first;
    }
    return builder_.reshape(found->second.port, array.extents);
  }

  Builder builder_;
  std::map<const Buffer*, Known> known_;
  std::map<const Buffer*, std::string> weight_names_;
  std::vector<std::string> outputs_;
  bool was_read_ = false;
};

/// Tells a trace of the ops on its thread, while it lives.
class Tracer final : Observer {
 public:
  explicit Tracer(Trace& trace) : trace_(trace) {}

 private:
  [[nodiscard]] bool wants_composition() const override { return true; }

  void read(const Array& array) const override { trace_.note_read(array); }

  void before(const OpRun& op) const override { held_ = hold(op.inputs); }

  void after(const OpRun& op, Arrays outputs) const override { trace_.add_op(op, outputs); }

  Trace& trace_;
  mutable PoolVector<Array> held_;
};

}  // namespace tfdsl::detail::graph
