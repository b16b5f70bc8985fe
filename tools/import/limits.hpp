#pragma once

// A model that is past one of these is refused. docs/onnx.md lists them.

#include "basics.hpp"

namespace importer {

/// It ends the import at once, where a `Refusal` lets the other nodes be tried.
struct PastLimit : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Of the file itself, which is protobuf's own limit.
inline constexpr Index max_file_bytes = (Index{1} << 31) - 1;
/// Of all external data, and apart from that, of all the constants that the importer computes.
inline constexpr Index max_data_bytes = Index{16} << 30;
/// Of the nodes, tensors, attributes and other messages in the file.
inline constexpr Index max_messages = Index{1} << 21;
/// Of the values that the importer makes, after it has put functions in the place of their calls.
inline constexpr Index max_values = Index{1} << 20;
/// Of functions and subgraphs within each other.
inline constexpr int max_call_depth = 16;
/// Of one axis, and of the elements of one tensor.
inline constexpr Index max_size = Index{1} << 42;
/// A larger tensor is computed by the generated code, even if its inputs are constant.
inline constexpr Index max_folded_elements = Index{1} << 16;

}  // namespace importer
