// For scripts/fuzz: a model is parsed and translated, or refused.

#include <cstddef>
#include <tfdsl/common/errors.hpp>

#include "limits.hpp"
#include "translate.hpp"

// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  const auto model = importer::onnx::parse_model({data, size}, "build/fuzz/corpus/model.onnx");
  static_cast<void>(importer::translate(model, {.name = "model"}));
  return 0;
} catch (const tfdsl::FormatError&) {
  return 0;
} catch (const importer::Refusal&) {
  return 0;
} catch (const importer::PastLimit&) {
  return 0;
}
