#include <fstream>
#include <sstream>
#include <tfdsl/io/save_onnx.hpp>

#include "classifier.hpp"
#include "surroundings.hpp"

namespace manual::onnx_page {
namespace {

TEST_CASE("onnx: a model is exported") {
  const InScratchFolder folder;
  const Samples samples = make_samples(5);
  const Classifier model;
  // [save-onnx]
  io::save_onnx("model.onnx", {.inputs = {"points"}, .outputs = {"logits"}}, model, samples.points);
  // [/save-onnx]
  const std::string bytes = (std::ostringstream() << std::ifstream("model.onnx").rdbuf()).str();
  for (const char* name : {"points", "logits", "batch", "hidden.weight"}) {
    CHECK(bytes.find(name) != std::string::npos);
  }
}

}  // namespace
}  // namespace manual::onnx_page
