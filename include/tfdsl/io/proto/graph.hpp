#pragma once

// TensorFlow's NodeDef and GraphDef.

#include <string>
#include <vector>

#include "tfdsl/io/proto/attribute.hpp"

namespace tfdsl {
namespace io {

/// One op of a TensorFlow graph.
struct NodeDef {
  /// Unique within the graph. Other nodes refer to this one by it.
  std::string name;
  /// The name of TensorFlow's op, such as "MatMul".
  std::string op;
  /// The op's arguments in order: "node" for a node's first output, or "node:1" for its second.
  std::vector<std::string> inputs = {};
  /// The op's settings, such as its dtype "T".
  Attributes attributes = {};

  bool operator==(const NodeDef&) const = default;
};

/// The nodes of a graph. Reading one passes over their devices and any library of functions.
struct GraphDef {
  /// The ops, which refer to each other by name.
  std::vector<NodeDef> nodes;
  /// The graph version of the TensorFlow whose ops these are. This is that of 2.19.
  int producer = 2129;

  bool operator==(const GraphDef&) const = default;
};

}  // namespace io

namespace detail {

template <>
struct Proto<io::NodeDef> {
  enum Tag : unsigned { name = 1, op = 2, input = 3, attribute = 5 };

  static io::NodeDef read(ProtoReader from) {
    io::NodeDef node;
    read_entries(from, attribute, node.attributes);
    while (from.next()) {
      if (from.tag() == name) node.name = from.get<std::string>();
      if (from.tag() == op) node.op = from.get<std::string>();
      if (from.tag() == input) from.append_to(node.inputs);
    }
    return node;
  }

  static void write(ProtoWriter& to, const io::NodeDef& node) {
    to.add(name, node.name);
    to.add(op, node.op);
    to.add_each(input, node.inputs);
    to.add_entries(attribute, node.attributes);
  }
};

template <>
struct Proto<io::GraphDef> {
  enum Tag : unsigned { node = 1, versions = 4, producer = 1 };

  static io::GraphDef read(ProtoReader from) {
    io::GraphDef graph{{}, 0};
    while (from.next()) {
      if (from.tag() == node) graph.nodes.push_back(Proto<io::NodeDef>::read(from.message()));
      if (from.tag() != versions) continue;
      for (ProtoReader fields = from.message(); fields.next(producer);) {
        graph.producer = fields.get<int>();
      }
    }
    return graph;
  }

  static void write(ProtoWriter& to, const io::GraphDef& graph) {
    to.add_each(node, graph.nodes);
    to.add(versions, [&](ProtoWriter& fields) { fields.add(producer, graph.producer); });
  }
};

#ifdef TFDSL_PRECOMPILED_FORMATS
extern template io::GraphDef read_message(ProtoInput, const io::Limits&);
extern template ProtoWriter write_message(const io::GraphDef&);
#endif

}  // namespace detail
}  // namespace tfdsl
