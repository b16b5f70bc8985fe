#pragma once

#include <algorithm>
#include <map>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/io/graph/exporting.hpp"
#include "tfdsl/io/proto/graph.hpp"

namespace tfdsl::detail::graph {

[[noreturn]] inline void refuse(std::string_view op, std::string_view reason = {}) {
  refuse_export("export_graph", op, reason);
}

/// In the letters that TensorFlow allows.
inline std::string legal_name(std::string name) {
  const auto is_foreign = [](char letter) {
    return (letter < 'a' || letter > 'z') && (letter < 'A' || letter > 'Z') &&
           (letter < '0' || letter > '9') && letter != '/';
  };
  std::ranges::replace_if(name, is_foreign, '_');
  return name;
}

/// The result of a node, with the sizes that it has in this trace.
struct Port : Declared {
  std::string name;
};

/// A node that is not yet encoded.
struct Draft : io::NodeDef {
  /// For a Const.
  Array value = {};
  /// The op of tfdsl that it is a part of.
  std::string origin = {};
  /// The sizes of the axes whose ends its constants were fitted to, which must not be the batch.
  Extents cut_sizes = {};
};

/// Makes TensorFlow's nodes. Those of one op of tfdsl share a scope, such as "matmul_1/".
class Builder {
 public:
  std::vector<Draft> nodes;

  void enter(std::string_view op) {
    origin_ = op;
    scope_ = unique(origin_);
  }

  [[nodiscard]] const std::string& origin() const { return origin_; }

  Port add(std::string op, const std::vector<Port>& inputs, const Declared& result,
           io::Attributes attributes) {
    Draft node{{unique(scope_ + '/' + op), std::move(op), {}, std::move(attributes)}, {}, origin_};
    for (const Port& input : inputs) node.inputs.push_back(input.name);
    return {result, nodes.emplace_back(std::move(node)).name};
  }

  /// An op whose result has the dtype of its first input, which is its attribute `T`.
  Port apply(std::string op, const std::vector<Port>& inputs, const Extents& extents,
             io::Attributes attributes = {}) {
    attributes.emplace("T", inputs[0].dtype);
    return add(std::move(op), inputs, {inputs[0].dtype, extents}, std::move(attributes));
  }

  /// Gives the newest node a name of its own.
  Port named(Port newest, const std::string& name) {
    newest.name = nodes.back().name = unique(legal_name(name));
    return newest;
  }

  Port constant(const Array& value) {
    const Declared declared = Declared::of(value);
    Port port = add("Const", {}, declared, {{"dtype", declared.dtype}});
    nodes.back().value = value.detached();
    return port;
  }

  Port number(DataType dtype, Exact value) {
    const Array array = Declared{dtype, {}}.make("export_graph");
    set_real(dtype, array.bytes(), 0, value);
    return constant(array);
  }

  Port integers(const std::vector<Index>& values, const Extents& extents) {
    return constant(copy_values<Index>("export_graph", extents, values));
  }

  Port integers(const Extents& values) {
    return integers({values.begin(), values.end()}, extents_of(values.rank));
  }

  Port cast(const Port& x, DataType dtype) {
    if (x.dtype == dtype) return x;
    return add("Cast", {x}, {dtype, x.extents}, {{"SrcT", x.dtype}, {"DstT", dtype}});
  }

  /// A dtype for which TensorFlow has every kernel. Casting back rounds or wraps as tfdsl does.
  [[nodiscard]] DataType computed_as(DataType dtype) const {
    using enum DataType;
    if (dtype == uint64) refuse(origin_, "it computes with uint64");
    if (dtype == float16 || dtype == bfloat16) return float32;
    return dtype == int8 || dtype == uint8 || dtype == int16 || dtype == uint16 || dtype == uint32
               ? int64
               : dtype;
  }

  Port widened(const Port& x) { return cast(x, computed_as(x.dtype)); }

  /// TensorFlow broadcasts over at most five runs of axes that stretch alike.
  void check_broadcast(const std::vector<Port>& operands, const Extents& result) const {
    int runs = 0;
    for (unsigned before = 0; const int axis : std::views::iota(0, result.rank)) {
      unsigned whole = 0;
      for (const Port& operand : operands) {
        whole = 2 * whole + (operand.extents.aligned(axis, result.rank) != 1 ? 1 : 0);
      }
      if (result[axis] != 1 && std::exchange(before, whole + 1) != whole + 1) ++runs;
    }
    if (runs > 5) refuse(origin_, "TensorFlow cannot broadcast along so many axes");
  }

  Port reshape(const Port& x, const Extents& to) {
    return x.extents == to ? x
                           : apply("Reshape", {x, integers(to)}, to, {{"Tshape", DataType::int64}});
  }

  Port broadcast(const Port& x, const Extents& to) {
    check_broadcast({x}, to);
    return x.extents == to
               ? x
               : apply("BroadcastTo", {x, integers(to)}, to, {{"Tidx", DataType::int64}});
  }

 private:
  std::string unique(const std::string& name) {
    std::string own = name;
    while (uses_.contains(own)) own = fmt::format("{}_{}", name, ++uses_[name]);
    uses_.emplace(own, 0);
    return own;
  }

  std::string origin_;
  std::string scope_;
  std::map<std::string, int> uses_;
};

}  // namespace tfdsl::detail::graph
