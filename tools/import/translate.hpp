#pragma once

// A model as a header and the tensors of its weights file.

#include <map>
#include <string>

#include "code/program.hpp"
#include "onnx/model.hpp"

namespace importer {

struct Options {
  /// Of the namespace.
  std::string name;
  /// The name of the weights file, for the header's comment.
  std::string weights_file = {};
  /// A number or a new name, for the name of a dimension or for "INPUT:AXIS".
  std::map<std::string, std::string> sizes = {};
  /// The elements of each input that becomes a constant.
  std::map<std::string, Sequence<Exact>> bindings = {};
};

struct Translation {
  std::string header;
  std::map<std::string, Stored> tensors;
};

Translation translate(const onnx::Model& model, const Options& options);

}  // namespace importer
