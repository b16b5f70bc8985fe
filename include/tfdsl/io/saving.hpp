#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/io/archive.hpp"
#include "tfdsl/io/safetensors.hpp"

namespace tfdsl {
namespace io {

struct SaveOptions {
  Rename rename = {};
  /// The paths of fields, or of parts of the model, to leave out.
  std::vector<std::string> skip = {};
  KernelLayout layout = KernelLayout::tensorflow;
  /// Keys that begin with "tfdsl." are the library's, and are kept only with `NamedTensors`.
  Metadata metadata = {};
  /// Those under which the file must load.
  Limits limits = {};
};

}  // namespace io

namespace detail {

class Saving final : public Archive {
 public:
  explicit Saving(const io::SaveOptions& options)
      : Archive(options.rename, options.skip),
        is_pytorch_(options.layout == io::KernelLayout::pytorch) {
    file.limits = options.limits;
    for (const auto& entry : options.metadata) {
      if (!entry.first.starts_with("tfdsl.")) file.metadata.insert(entry);
    }
    file.metadata.emplace(version_key, fmt::format("{}", checkpoint_version));
    file.metadata.emplace(layout_key, is_pytorch_ ? "pytorch" : "tensorflow");
    // Hugging Face's loaders ask for this.
    if (is_pytorch_) file.metadata.emplace("format", "pt");
  }

  SafetensorsWriter file;

  [[nodiscard]] bool is_saving() const override { return true; }

  void kind(std::string_view name) override {
    file.metadata.emplace(std::string(part_key) + part_name(), name);
  }

 protected:
  std::optional<Array> exchange(const Entry& entry) override {
    if (entry.need == Need::skipped) return std::nullopt;
    file.add(entry.key, on_host(entry.present),
             file_view(entry.present.extents, is_pytorch_ && entry.is_kernel));
    return std::nullopt;
  }

  void object(const std::string& problem) override { fail<ValueError>("save: {}", problem); }

 private:
  bool is_pytorch_;
};

}  // namespace detail
}  // namespace tfdsl
