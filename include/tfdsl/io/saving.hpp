#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tfdsl/io/archive.hpp"
#include "tfdsl/io/safetensors.hpp"

namespace tfdsl {
namespace io {

struct SaveOptions {
  Rename rename = {};
  KernelLayout layout = KernelLayout::tensorflow;
  /// Keys that begin with "tfdsl." are the library's, and are dropped.
  Metadata metadata = {};
};

}  // namespace io

namespace detail {

class Saving final : public Archive {
 public:
  explicit Saving(const io::SaveOptions& options)
      : Archive(options.rename), is_pytorch_(options.layout == io::KernelLayout::pytorch) {
    for (const auto& entry : options.metadata) {
      if (!entry.first.starts_with("tfdsl.")) file.metadata.insert(entry);
    }
  }

  SafetensorsWriter file;

  /// Says that the tensors are a model's fields, and how they are held.
  void stamp() {
    file.metadata.emplace(version_key, fmt::format("{}", checkpoint_version));
    file.metadata.emplace(layout_key, is_pytorch_ ? "pytorch" : "tensorflow");
    // Hugging Face's loaders ask for this.
    if (is_pytorch_) file.metadata.emplace("format", "pt");
  }

  [[nodiscard]] bool is_saving() const override { return true; }

  void kind(std::string_view name) override {
    file.metadata.emplace(std::string(part_key) + part_name(), name);
  }

 private:
  std::optional<Array> exchange(const Entry& entry) override {
    file.add(entry.key, entry.present,
             file_view(entry.present.extents, is_pytorch_ && entry.is_kernel));
    return std::nullopt;
  }

  void object(const std::string& problem) override { fail<ValueError>("save: {}", problem); }

  bool is_pytorch_;
};

}  // namespace detail
}  // namespace tfdsl
