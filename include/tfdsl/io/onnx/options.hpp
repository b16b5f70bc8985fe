#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tfdsl {
namespace io {

/// The names that `save_onnx` gives to the graph's inputs and outputs.
struct OnnxOptions {
  /// One name for each input. If it is empty: "input", or "input_0" and so on.
  std::vector<std::string> inputs = {};
  /// One name for each output. If it is empty: "output", or such as "output_logits".
  std::vector<std::string> outputs = {};
};

}  // namespace io

namespace detail::onnx {

/// For each axis of an input, a text that ends with the type of its name. Empty if it has none.
using DimensionNames = std::vector<std::string_view>;

}  // namespace detail::onnx
}  // namespace tfdsl
