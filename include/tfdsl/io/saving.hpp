#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tfdsl/io/checkpoints/options.hpp"
#include "tfdsl/io/checkpoints/safetensors_file.hpp"
#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/safetensors.hpp"

namespace tfdsl::detail {

class Saving final : public Archive {
 public:
  explicit Saving(const io::SaveOptions& options)
      : Archive(options.rename, options.skip),
        is_pytorch_(options.layout == io::KernelLayout::pytorch) {
    file.limits = options.limits;
    for (const auto& entry : options.metadata) {
      if (!entry.first.starts_with("tfdsl.")) file.metadata.insert(entry);
    }
    file.metadata.emplace(version_key, "1");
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
    if (packed_weight(entry.present) != nullptr) {
      file.add_packed(entry.key, entry.present);
      return std::nullopt;
    }
    file.add(entry.key, on_host(entry.present),
             file_view(entry.present.extents, is_pytorch_ && entry.is_kernel));
    return std::nullopt;
  }

  void object(const std::string& problem) override { fail<ValueError>("save: {}", problem); }

 private:
  bool is_pytorch_;
};

inline SafetensorsWriter collect_named(const io::NamedTensors& tensors,
                                       const io::SaveOptions& options) {
  if (!options.rename.is_identity() || !options.skip.empty() ||
      options.layout != io::KernelLayout::tensorflow) {
    fail<ValueError>(
        "save: .rename, .skip and .layout are for a model's fields, not for NamedTensors");
  }
  SafetensorsWriter file;
  file.metadata = options.metadata;
  file.limits = options.limits;
  for (const auto& [name, tensor] : tensors) {
    file.add(name, Access::value(tensor), row_major(Access::value(tensor).extents));
  }
  return file;
}

inline SafetensorsWriter collect(const SaveSubject& subject, const io::SaveOptions& options) {
  if (const auto* tensors = std::get_if<const io::NamedTensors*>(&subject)) {
    return collect_named(**tensors, options);
  }
  Saving saving(options);
  Generator copy;
  if (const auto* run = std::get_if<const Archiver*>(&subject)) {
    (**run)(saving);
    archive_default_generator(saving, copy);
  } else {
    saving.model(std::get<ModelView>(subject));
  }
  return std::move(saving.file);
}

TFDSL_ENTRY_POINT void save_checkpoint(const std::filesystem::path& path,
                                       const SaveSubject& subject, const io::SaveOptions& options) {
  collect(subject, options).save(path);
}

TFDSL_ENTRY_POINT std::vector<std::byte> checkpoint_bytes(const SaveSubject& subject,
                                                          const io::SaveOptions& options) {
  return collect(subject, options).bytes();
}

}  // namespace tfdsl::detail
