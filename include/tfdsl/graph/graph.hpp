#pragma once

// The ops that a function ran, with the tensors between them. It owns all that it holds, so it
// outlives the run.

#include <cstddef>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tfdsl/core/tape/op_attributes.hpp"
#include "tfdsl/graph/formula.hpp"

namespace tfdsl::detail::graph {

/// A position in `Graph::edges`.
using EdgeId = std::size_t;
/// For an operand of a formula that is a number, and so is among its terms.
inline constexpr EdgeId no_edge = ~EdgeId{0};

/// A tensor.
struct Edge {
  DataType dtype = DataType::invalid;
  Extents extents;
  /// Its elements, unless it depends on an input or on random numbers.
  Array constant = {};
  /// Its path in the model, if it is a field.
  std::string field = {};
  /// The position of the node that gives it, if any does.
  std::optional<std::size_t> source = std::nullopt;

  [[nodiscard]] bool is_live() const { return !constant.buffer; }
};

/// An op that does not explain itself, or does so in a way that has no form here.
struct Opaque {};

/// `sizes` positions from `begin`, at these steps. The result may lack axes of size 1.
struct Slice {
  Extents begin, steps, sizes;
  Cuts cuts;
};

struct Pad {
  Extents before;
  /// A scalar.
  Array background;
};

/// The mask, if it has one, is the node's last input.
struct Attend : op::Attend {
  bool has_mask = false;
};

using Attributes =
    std::variant<Opaque, Formula, Slice, Pad, Attend, op::Reshape, op::Cast, op::Broadcast,
                 op::Transpose, op::Concat, op::Gather, op::Reduce, op::ArgBest, op::RunningSum,
                 op::Product, op::Softmax, op::Convolve, op::MaxPool, op::RowNorm, op::Recur,
                 op::Draw, op::StringStrip, op::HashBucket>;

struct Node {
  /// That of the op, for messages.
  std::string name;
  Attributes attributes = {};
  std::vector<EdgeId> inputs = {};
  std::vector<EdgeId> outputs = {};
  /// Whether it is the op's backward pass. It then has no inputs and no outputs.
  bool is_gradient = false;
  /// Whether the program has by now read live elements as C++ values, which the graph lacks.
  bool is_after_read = false;
};

/// An input or an output.
struct Terminal {
  std::string name;
  EdgeId edge;
};

struct Graph {
  std::vector<Edge> edges;
  /// In the order in which they ran.
  std::vector<Node> nodes;
  std::vector<Terminal> inputs;
  std::vector<Terminal> outputs;
  /// As `Node::is_after_read`, for the end.
  bool was_read = false;
};

}  // namespace tfdsl::detail::graph
