#pragma once

// Loading a checkpoint: match every tensor with the file's, then read them all, and only then
// change anything.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tfdsl/common/text.hpp"
#include "tfdsl/io/checkpoints/options.hpp"
#include "tfdsl/io/checkpoints/safetensors_file.hpp"
#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/safetensors.hpp"

namespace tfdsl::detail {

class Loading final : public Archive {
 public:
  Loading(const io::Source& source, const io::LoadOptions& options)
      : Archive(options.rename, options.skip),
        file_("load", source),
        options_(options),
        header_(read_safetensors_header(file_, options.limits)) {
    const std::string_view version = said(version_key);
    if (const int number = parse_number<int>(version).value_or(0);
        !version.empty() && (number < 1 || number > checkpoint_version)) {
      file_.refuse(fmt::format("its format version is {:?}, and this tfdsl reads up to {}",
                               excerpt(version), checkpoint_version));
    }
    const auto own =
        said(layout_key) == "pytorch" ? io::KernelLayout::pytorch : io::KernelLayout::tensorflow;
    is_pytorch_ = options.layout.value_or(own) == io::KernelLayout::pytorch;
    if (!version.empty() && options.layout.value_or(own) != own) {
      file_.refuse(fmt::format("it was saved in {}'s layout, not the one that .layout gives",
                               is_pytorch_ ? "TensorFlow" : "PyTorch"));
    }
    is_layout_known_ = options.layout || !version.empty() || said("format") == "tf";
  }

  /// Passes over the other parts of a training run's file.
  void model_alone(ModelView view) {
    prefix = options_.part.empty() ? "" : options_.part + '/';
    model(view);
    for (const auto& entry : header_.tensors) {
      const std::string& key = entry.first;
      const std::size_t slash = key.rfind('/');
      const bool is_of_part = slash != std::string::npos &&
                              !said(std::string(part_key) + key.substr(0, key.find('/'))).empty();
      if (prefix.empty() ? is_of_part : key.substr(0, slash + 1) != prefix) {
        passed_over_.insert(key);
      }
    }
  }

  io::LoadReport finish() {
    for (const auto& entry : header_.tensors) {
      if (used_.contains(entry.first) || passed_over_.contains(entry.first)) continue;
      report_.unused.push_back(entry.first);
      if (!options_.allow_unused) {
        object(fmt::format("{:?} is in the file, but unused", entry.first));
      }
    }
    if (!is_layout_known_ && !doubtful_.empty()) {
      object(fmt::format(
          "{:?} fits either way round, and the file does not say which; give .layout", doubtful_));
    }
    for (std::size_t i = 0; problems_.empty() && i < reads_.size(); ++i) reads_[i]();
    if (!problems_.empty()) file_.refuse("it does not fit:" + problems_);
    report_.metadata = header_.metadata;
    for (const auto& change : changes_) change();
    return std::move(report_);
  }

  [[nodiscard]] bool is_saving() const override { return false; }

  void kind(std::string_view name) override {
    const std::string_view found = said(std::string(part_key) + part_name());
    if (!found.empty() && found != name) {
      object(fmt::format("{:?} is {:?} in the file, but {:?} here", part_name(), excerpt(found),
                         name));
    }
  }

  void on_commit(const std::function<void()>& change) override { changes_.push_back(change); }

 protected:
  [[nodiscard]] bool has(const std::string& key) const override {
    return header_.tensors.contains(key);
  }
  void object(const std::string& problem) override { problems_ += "\n  " + problem; }

  std::optional<Array> exchange(const Entry& entry) override {
    if (entry.need == Need::skipped) {
      passed_over_.insert(entry.key);
      return std::nullopt;
    }
    if (!used_.insert(entry.key).second) {
      object(fmt::format("{:?} is the name of two fields", entry.key));
    }
    const auto found = header_.tensors.find(entry.key);
    if (found == header_.tensors.end()) {
      report_.missing.push_back(entry.key);
      if (!options_.allow_missing) object(fmt::format("{:?} is missing from the file", entry.key));
      return std::nullopt;
    }
    StoredTensor stored = found->second;
    if (entry.declared.dtype == DataType::complex128 && stored.dtype == DataType::float64 &&
        stored.extents.rank == entry.dims.rank + 1 && stored.extents.back() == 2) {
      stored.dtype = DataType::complex128;
      --stored.extents.rank;
    }
    const bool is_turned = is_pytorch_ && entry.is_kernel;
    const bool has_dtype = check_dtype(entry, stored);
    if (!check_shape(entry, stored, is_turned) || !has_dtype) return std::nullopt;

    const Declared declared{entry.declared.dtype, own_extents(stored.extents, is_turned)};
    const Remote* remote = entry.present.buffer ? entry.present.buffer->remote : nullptr;
    Array next =
        remote == nullptr
            ? declared.make("load")
            : Array{
                  remote->allocate(checked_count("load", declared.extents)), {}, declared.extents};
    const auto read = [=, this, key = entry.key] {
      const Array target = remote == nullptr ? next : declared.make("load");
      if (const auto value =
              read_stored(file_, stored, target, file_view(next.extents, is_turned))) {
        object(fmt::format("{:?} holds {}, which does not fit in {}", key,
                           static_cast<double>(*value), next.buffer->dtype));
        std::ranges::fill(elements_of(target), std::byte{});
      }
      if (remote != nullptr)
        remote->upload(target.bytes(), next.bytes(), std::ssize(elements_of(target)));
    };
    if (entry.need == Need::at_once) {
      read();
    } else {
      reads_.emplace_back(read);
    }
    return next;
  }

 private:
  [[nodiscard]] std::string_view said(std::string_view key) const {
    const auto found = header_.metadata.find(key);
    return found != header_.metadata.end() ? found->second : std::string_view();
  }

  bool check_dtype(const Entry& entry, const StoredTensor& stored) {
    const DataType wanted = entry.declared.dtype;
    const bool can_cast = stored.read_dtype() != DataType::invalid && is_plain_type(wanted) &&
                          is_complex_type(stored.dtype) == is_complex_type(wanted);
    if (stored.dtype == wanted || (can_cast && options_.cast_dtypes)) return true;
    const std::string found = stored.dtype == DataType::invalid
                                  ? fmt::format("{:?}", excerpt(stored.dtype_name))
                                  : fmt::format("{}", stored.dtype);
    object(fmt::format("{:?} is {} in the file, but {} here{}", entry.key, found, wanted,
                       can_cast ? "; .cast_dtypes would convert it" : ""));
    return false;
  }

  /// The inverse of `file_view`'s order.
  static Extents own_extents(const Extents& stored, bool is_turned) {
    if (!is_turned || stored.rank < 2) return stored;
    return extents_of(stored[1], stored[0]).splice(0, 0, stored.part(2, stored.rank));
  }

  static bool fits(const Entry& entry, const Extents& sizes, bool may_resize) {
    bool holds = sizes.rank == entry.dims.rank;
    for (int axis = 0; holds && axis < sizes.rank; ++axis) {
      const Index present = entry.declared.extents[axis];
      holds = sizes[axis] == present ||
              (!is_static_code(entry.dims[axis]) && (may_resize || present == 0));
    }
    return holds;
  }

  bool check_shape(const Entry& entry, const StoredTensor& stored, bool is_turned) {
    const Extents sizes = own_extents(stored.extents, is_turned);
    const bool fits_otherwise =
        entry.is_kernel &&
        fits(entry, own_extents(stored.extents, !is_turned), options_.allow_resize);
    if (fits(entry, sizes, options_.allow_resize)) {
      const bool order_matters = !is_in_order(file_view(sizes, true));
      if (fits_otherwise && order_matters && doubtful_.empty()) doubtful_ = entry.key;
      is_layout_known_ |= entry.is_kernel && !fits_otherwise;
      return true;
    }
    const char* hint = fits(entry, sizes, true) ? "; .allow_resize would take it" : "";
    if (fits_otherwise) {
      hint = is_turned ? "; it would fit in TensorFlow's .layout"
                       : "; it would fit in PyTorch's .layout";
    }
    object(fmt::format("{:?} has sizes {} in the file, but needs {}{}", entry.key,
                       Sizes{stored.extents},
                       Sizes{file_view(entry.declared.extents, is_turned).extents}, hint));
    return false;
  }

  SourceFile file_;
  const io::LoadOptions& options_;
  SafetensorsHeader header_;
  bool is_pytorch_ = false;
  bool is_layout_known_ = false;
  /// The first kernel that fits in both layouts.
  std::string doubtful_;

  std::set<std::string, std::less<>> used_;
  std::set<std::string, std::less<>> passed_over_;
  std::string problems_;
  std::vector<std::function<void()>> reads_;
  std::vector<std::function<void()>> changes_;
  io::LoadReport report_;
};

TFDSL_ENTRY_POINT io::LoadReport load_checkpoint(const io::Source& source,
                                                 const LoadSubject& subject,
                                                 const io::LoadOptions& options) {
  Loading loading(source, options);
  Generator copy;
  if (const auto* run = std::get_if<const Archiver*>(&subject)) {
    (**run)(loading);
    archive_default_generator(loading, copy);
  } else {
    loading.model_alone(std::get<ModelView>(subject));
  }
  return loading.finish();
}

}  // namespace tfdsl::detail
