#pragma once

// The messages of onnx.proto.

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tfdsl/io/graph/exporting.hpp"
#include "tfdsl/io/onnx/dtypes.hpp"
#include "tfdsl/io/proto/wire.hpp"

namespace tfdsl::detail::onnx {

inline constexpr Index opset = 20;
inline constexpr Index ir_version = 9;
/// Protobuf's own.
inline constexpr std::size_t max_file_bytes = (std::size_t{1} << 31U) - (std::size_t{1} << 20U);

[[noreturn]] inline void refuse(std::string_view op, std::string_view reason = {}) {
  graph::refuse_export("save_onnx", op, reason);
}

using Integers = std::vector<Index>;
using Attributes = std::map<std::string, std::variant<Index, float, Integers, std::string>>;

/// A tensor in the file.
struct Wire {
  std::string name;
  DataType dtype = DataType::invalid;
};

/// A number, a name or neither, for each axis.
using StatedSizes = std::vector<std::variant<std::monostate, Index, std::string>>;

class Writer {
 public:
  /// The op of tfdsl that the next nodes are part of.
  std::string origin;

  /// Keeps the name of an input or an output for that.
  void reserve(const std::string& name) {
    if (name.empty() || !uses_.emplace(name, 0).second) {
      fail<ValueError>("save_onnx: each input and output needs a name of its own, not {:?}", name);
    }
  }

  [[nodiscard]] Index code_of(DataType dtype) const {
    const auto* const found = std::ranges::find(onnx_dtypes, dtype, &OnnxDtype::dtype);
    if (found == std::end(onnx_dtypes)) refuse(origin, fmt::format("it is of {}", dtype));
    return found - std::begin(onnx_dtypes);
  }

  /// An input that is left out has no name.
  std::vector<Wire> add_several(const std::string& op, const std::vector<Wire>& inputs,
                                std::size_t count, const Attributes& attributes = {}) {
    std::vector<Wire> outputs;
    while (outputs.size() < count) outputs.push_back({unique(origin + '_' + op), inputs[0].dtype});
    add_node(op, inputs, outputs, attributes);
    return outputs;
  }

  /// Its result has the dtype of its first input.
  Wire add(const std::string& op, const std::vector<Wire>& inputs,
           const Attributes& attributes = {}) {
    return add_several(op, inputs, 1, attributes)[0];
  }

  Wire add(const std::string& op, const std::vector<Wire>& inputs, DataType dtype,
           const Attributes& attributes = {}) {
    return {add(op, inputs, attributes).name, dtype};
  }

  Wire constant(const Array& value, const std::string& name = {}) {
    // As in PyTorch's files, a slash marks a constant that is not a parameter of the model.
    const Wire wire{unique(name.empty() ? '/' + origin + "_constant" : name), value.buffer->dtype};
    const Index code = code_of(wire.dtype);
    const Array own = on_host(value);
    constant_bytes_ += elements_of(own).size();
    if (constant_bytes_ > max_file_bytes) {
      fail<ValueError>("save_onnx: the weights are past protobuf's limit of 2 GiB");
    }
    graph_.add(5, [&](ProtoWriter& to) {
      for (const Index size : own.extents) to.add(1, size);
      to.add(2, code);
      to.add(8, wire.name);
      to.add(9, std::string_view(reinterpret_cast<const char*>(elements_of(own).data()),
                                 elements_of(own).size()));
    });
    return wire;
  }

  Wire number(DataType dtype, Exact value) {
    const Array array = Declared{dtype, {}}.make("save_onnx");
    set_real(dtype, array.bytes(), 0, value);
    return constant(array);
  }

  Wire integers(const Integers& values) {
    return constant(copy_values<Index>("save_onnx", extents_of(values.size()), values));
  }

  Wire cast(const Wire& x, DataType dtype) {
    return x.dtype == dtype ? x : add("Cast", {x}, dtype, {{"to", code_of(dtype)}});
  }

  /// In a dtype that every op takes. Casting back rounds or wraps as tfdsl does.
  Wire widened(const Wire& x) {
    using enum DataType;
    if (x.dtype == uint64) refuse(origin, "it computes with uint64");
    if (is_dtype_in<FloatTypes>(x.dtype)) return cast(x, x.dtype == float64 ? float64 : float32);
    return cast(x, x.dtype == int32 ? int32 : int64);
  }

  Wire transposed(const Wire& x, const Integers& order) {
    return add("Transpose", {x}, {{"perm", order}});
  }

  Wire sliced(const Wire& x, Index axis, Index begin, Index end) {
    return add("Slice", {x, integers({begin}), integers({end}), integers({axis})});
  }

  void add_input(const Wire& x, const StatedSizes& sizes) { describe(11, x, sizes); }

  void add_output(const std::string& name, const Wire& x, const StatedSizes& sizes) {
    add_node("Identity", {x}, {{name, x.dtype}}, {});
    describe(12, {name, x.dtype}, sizes);
  }

  std::string finish() && {
    graph_.add(2, "tfdsl");
    ProtoWriter model;
    model.add(1, ir_version);
    model.add(2, "tfdsl");
    model.add(8, [](ProtoWriter& to) { to.add(2, opset); });
    model.add(7, graph_.bytes);
    return std::move(model.bytes);
  }

 private:
  std::string unique(const std::string& name) {
    std::string own = name;
    while (uses_.contains(own)) own = fmt::format("{}_{}", name, ++uses_[name]);
    uses_.emplace(own, 0);
    return own;
  }

  static void add_attribute(ProtoWriter& to, const std::string& name,
                            const Attributes::mapped_type& value) {
    // The field and the `AttributeType` of each alternative.
    constexpr unsigned tags[] = {3, 2, 8, 4};
    constexpr int types[] = {2, 1, 7, 3};
    to.add(1, name);
    to.add(20, types[value.index()]);
    std::visit(
        [&]<class T>(const T& own) {
          if constexpr (std::is_same_v<T, Integers>) {
            for (const Index number : own) to.add(tags[value.index()], number);
          } else {
            to.add(tags[value.index()], own);
          }
        },
        value);
  }

  void add_node(const std::string& op, const std::vector<Wire>& inputs,
                const std::vector<Wire>& outputs, const Attributes& attributes) {
    graph_.add(1, [&](ProtoWriter& to) {
      for (const Wire& input : inputs) to.add(1, input.name);
      for (const Wire& output : outputs) to.add(2, output.name);
      to.add(3, outputs[0].name);
      to.add(4, op);
      for (const auto& entry : attributes)
        to.add(5, [&](ProtoWriter& own) { add_attribute(own, entry.first, entry.second); });
    });
  }

  void describe(unsigned tag, const Wire& x, const StatedSizes& sizes) {
    ProtoWriter shape;
    for (const auto& size : sizes) {
      shape.add(1, [&](ProtoWriter& to) {
        if (const auto* const number = std::get_if<Index>(&size)) to.add(1, *number);
        if (const auto* const name = std::get_if<std::string>(&size)) to.add(2, *name);
      });
    }
    ProtoWriter tensor;
    tensor.add(1, code_of(x.dtype));
    tensor.add(2, shape.bytes);
    graph_.add(tag, [&](ProtoWriter& to) {
      to.add(1, x.name);
      to.add(2, [&](ProtoWriter& type) { type.add(1, tensor.bytes); });
    });
  }

  ProtoWriter graph_;
  std::map<std::string, int> uses_;
  std::size_t constant_bytes_ = 0;
};

}  // namespace tfdsl::detail::onnx
