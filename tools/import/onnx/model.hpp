#pragma once

// The messages of onnx.proto, with the fields that the importer uses.

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "onnx/constant.hpp"

namespace importer::onnx {

/// The dtype with this number in `TensorProto.DataType`. It refuses one that no tensor holds.
DataType dtype_of(Index code);

struct Tensor {
  std::string name;
  Constant value;
  /// Why it has no value. That matters only if a node uses it.
  std::string flaw;
};

/// A size, a name, or neither.
struct Dimension {
  Index size = -1;
  std::string name;
};

struct Port {
  std::string name;
  /// 0 for what is not a tensor, such as a sequence.
  Index dtype = 0;
  std::optional<Sequence<Dimension>> dims;
};

struct Graph;

/// A single number or text is a list of one.
struct Attribute {
  Ints integers;
  Sequence<float> reals;
  Sequence<std::string> texts;
  std::optional<Tensor> tensor;
  std::shared_ptr<const Graph> graph;
  /// Within a function: the attribute of the call that it stands for.
  std::string reference;
};

using Attributes = std::map<std::string, Attribute, std::less<>>;

struct Node {
  std::string name;
  /// With its domain in front, unless that is ONNX's own.
  std::string op;
  Sequence<std::string> inputs;
  Sequence<std::string> outputs;
  Attributes attributes;
  /// What PyTorch's newer exporter says of the modules around it.
  std::string scopes;
};

struct Graph {
  Sequence<Node> nodes;
  Sequence<Tensor> initializers;
  Sequence<Port> inputs;
  Sequence<Port> outputs;
};

struct Function {
  Graph body;
  Attributes defaults;
  Index opset = 0;
};

struct Model {
  Graph graph;
  /// By `Node::op`.
  std::map<std::string, Function, std::less<>> functions;
  Index opset = 0;
  /// The files of its external data.
  Sequence<std::filesystem::path> data_files;
};

/// `path` is for messages, and its folder holds the external data.
Model parse_model(std::string_view bytes, const std::filesystem::path& path);

Model read_model(const std::filesystem::path& path);

}  // namespace importer::onnx
