#pragma once

// Imports the nodes of a graph in their order, with its functions and subgraphs.

#include <map>
#include <string>

#include "onnx/model.hpp"
#include "values/value.hpp"

namespace importer {

/// The newest that the operators are written for.
inline constexpr Index max_opset = 29;

/// The values of the graph's outputs. `inputs` has one for each of its inputs that is not an
/// initializer. One `Refusal` lists `problems`, and all that it cannot import.
Values import_graph(Program& program, const onnx::Model& model,
                    const std::map<std::string, Value>& inputs, const Path& problems);

}  // namespace importer
