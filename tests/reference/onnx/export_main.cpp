// `onnx_exports FOLDER` writes the models that test_export.py checks.

#include "exports.hpp"

int main(int count, char** words) {
  if (count != 2) return 2;
  std::filesystem::create_directories(words[1]);
  exports::write_ops(words[1]);
  exports::write_layers(words[1]);
  exports::write_examples(words[1]);
}
