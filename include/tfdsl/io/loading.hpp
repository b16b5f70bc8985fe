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

#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/common/text.hpp"
#include "tfdsl/io/checkpoints/field_read.hpp"
#include "tfdsl/io/checkpoints/options.hpp"
#include "tfdsl/io/checkpoints/packed_entries.hpp"
#include "tfdsl/io/checkpoints/packed_match.hpp"
#include "tfdsl/io/checkpoints/weight_files.hpp"
#include "tfdsl/io/checkpoints/weight_memory.hpp"
#include "tfdsl/io/entry_point.hpp"

namespace tfdsl::detail {

class Loading final : public Archive {
 public:
  /// `is_new` says that the model is being made, and has no weights of its own yet.
  Loading(const io::Source& source, const io::LoadOptions& options, bool is_new = false)
      : Archive(options.rename, options.skip),
        options_(options),
        is_new_(is_new),
        files_(op(), source, options.limits),
        table_(files_.table()),
        finder_(table_, options.parts) {
    const std::string_view version = said(version_key);
    if (const int number = parse_number<int>(version).value_or(0);
        !version.empty() && (number < 1 || number > checkpoint_version)) {
      files_.refuse(fmt::format("its format version is {:?}, and this tfdsl reads up to {}",
                                excerpt(version), checkpoint_version));
    }
    mark_packed(files_.table());
    const auto own = table_.is_from_pytorch || said(layout_key) == "pytorch"
                         ? io::KernelLayout::pytorch
                         : io::KernelLayout::tensorflow;
    is_pytorch_ = options.layout.value_or(own) == io::KernelLayout::pytorch;
    if (!version.empty() && options.layout.value_or(own) != own) {
      files_.refuse(fmt::format("it was saved in {}'s layout, not the one that .layout gives",
                                is_pytorch_ ? "TensorFlow" : "PyTorch"));
    }
    is_layout_known_ =
        options.layout || table_.is_from_pytorch || !version.empty() || said("format") == "tf";
  }

  /// Passes over the other parts of a training run's file.
  void model_alone(ModelView view) {
    prefix = options_.part.empty() ? "" : options_.part + '/';
    model(view);
    for (const auto& entry : table_.tensors) {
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
    for (const auto& entry : table_.tensors) {
      if (used_.contains(entry.first) || passed_over_.contains(entry.first)) continue;
      if (has_any_parts(entry.first, options_.ignore)) continue;
      report_.unused.push_back(entry.first);
      if (!options_.allow_unused) {
        object(fmt::format("{:?} is in the file, but unused{}", entry.first,
                           hint_of_part(entry.first)));
      }
    }
    if (!is_layout_known_ && !doubtful_.empty()) {
      object(fmt::format(
          "{:?} fits either way round, and the file does not say which; give .layout", doubtful_));
    }
    if (problems_.empty()) read_tensors();
    if (!problems_.empty()) files_.refuse("it does not fit:" + problems_ + advice());
    report_.metadata = table_.metadata;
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
    return !finder_.names_for(key).empty();
  }
  void object(const std::string& problem) override { problems_ += "\n  " + problem; }

  void announce(const Entry& entry) override {
    finder_.announce(entry.key, entry.declared.extents, entry.is_kernel);
  }

  std::optional<Array> exchange(const Entry& entry) override {
    const std::vector<std::string> names = finder_.names_for(entry.key);
    (entry.need == Need::skipped ? passed_over_ : used_).insert(names.begin(), names.end());
    if (entry.need == Need::skipped) return std::nullopt;
    if (!fields_.insert(entry.key).second) {
      object(fmt::format("{:?} is the name of two fields", entry.key));
    }
    if (names.empty()) {
      report_.missing.push_back(entry.key);
      if (!options_.allow_missing) object(fmt::format("{:?} is missing from the file", entry.key));
      return std::nullopt;
    }
    StoredField stored = find(entry, is_pytorch_);
    if (!stored.problem.empty()) {
      object(stored.problem);
      return std::nullopt;
    }
    if (stored.has_rows()) return prepare_rows(entry, std::move(stored));
    const bool has_dtype = std::ranges::all_of(
        stored.pieces, [&](const StoredTensor& piece) { return check_dtype(entry, piece); });
    if (!check_shape(entry, stored.extents) || !has_dtype) return std::nullopt;
    return prepare(entry, std::move(stored));
  }

 private:
  [[nodiscard]] const char* op() const { return is_new_ ? "load_new" : "load"; }

  [[nodiscard]] StoredField find(const Entry& entry, bool is_pytorch) const {
    return finder_.find(entry.key, entry.declared.dtype, entry.dims.rank, is_pytorch);
  }

  /// Maps the tensor that is to replace the entry's, or else makes it and notes that it must be
  /// read.
  std::optional<Array> prepare(const Entry& entry, StoredField stored) {
    const bool is_turned = is_pytorch_ && entry.is_kernel;
    const Declared declared{entry.declared.dtype, own_extents(stored.extents, is_turned)};
    checked_count(op(), declared.extents);
    if (options_.map.value_or(is_new_) && remote_of(entry) == nullptr && entry.packing == nullptr &&
        stored.pieces.size() == 1) {
      if (auto mapped =
              mapped_.borrow(stored.pieces[0], declared, file_view(declared.extents, is_turned)))
        return mapped;
    }
    return plan_read(entry, declared, {entry.key, std::move(stored), {}, is_turned});
  }

  /// A weight that is packed outside any `Packed` stays so, if the file has its format.
  std::optional<Array> prepare_rows(Entry entry, StoredField stored) {
    const PackedWeight* const present = packed_weight(entry.present);
    Packing as_it_is{};
    if (entry.packing == nullptr && present != nullptr &&
        format_for(as_it_is, stored) == present->matrix.format) {
      as_it_is.format = present->matrix.format;
      entry.packing = &as_it_is;
    }
    const RowMatch match(stored, entry.declared, entry.is_kernel, entry.is_table, entry.packing,
                         options_.cast_dtypes);
    if (!match.problem.empty() || !fits(entry, match.extents, options_.allow_resize)) {
      object(fmt::format(
          "{:?} {}", entry.key,
          !match.problem.empty() ? match.problem : match.misfit(entry.declared.extents)));
      return std::nullopt;
    }
    return plan_read(entry, {entry.declared.dtype, match.extents},
                     {entry.key, std::move(stored), {}, false, match.is_table});
  }

  static const Remote* remote_of(const Entry& entry) {
    return entry.present.buffer ? entry.present.buffer->remote : nullptr;
  }

  /// Makes the tensor for `read`.
  std::optional<Array> plan_read(const Entry& entry, const Declared& declared, FieldRead read) {
    const Index count = declared.extents.count();
    const Remote* const remote = remote_of(entry);
    Array next;
    if (entry.packing != nullptr && count > 0) {
      const PackedFormat format = format_for(*entry.packing, read.from);
      const std::string flaw = flaw_of_depth(matrix_for(format, declared.extents, entry.is_table));
      if (!flaw.empty()) {
        object(fmt::format("{:?} {}; skip it in Packed", entry.key, flaw));
        return std::nullopt;
      }
      const PackedWeight* const present = packed_weight(entry.present);
      const bool keeps_format = present != nullptr && present->matrix.format == format;
      next = make_packed(
          format, keeps_format ? present->matrix.multiply : entry.packing->kernel_for(format),
          declared.extents, entry.is_table, remote);
    } else if (remote != nullptr) {
      next = {remote->allocate(count), {}, declared.extents};
    } else {
      next = is_new_ ? make_in_own_pages(op(), declared) : declared.make(op());
    }
    read.to = next;
    if (entry.need != Need::at_once) {
      reads_.push_back(std::move(read));
    } else if (const std::string problem = read.run(); !problem.empty()) {
      object(problem);
    }
    return next;
  }

  /// On all threads, unless there is little to read, or some of it goes to another device.
  void read_tensors() {
    constexpr Index worth_threads = Index{1} << 20U;
    Index elements = 0;
    bool is_on_host = true;
    for (const FieldRead& read : reads_) {
      elements += read.to.extents.count();
      is_on_host = is_on_host && read.to.buffer->remote == nullptr;
    }
    std::vector<std::string> problems(reads_.size());
    cpu::parallel_tasks(std::ssize(reads_),
                        is_on_host && elements >= worth_threads ? thread_count() : 1,
                        [&](Index task, int /*member*/) {
                          const auto i = static_cast<std::size_t>(task);
                          problems[i] = reads_[i].run();
                        });
    for (const std::string& problem : problems) {
      if (!problem.empty()) object(problem);
    }
  }

  /// For an unused tensor that would be a missing one, but for the part that it is in.
  [[nodiscard]] std::string hint_of_part(const std::string& name) const {
    const std::size_t slash = name.rfind('/');
    const bool would_fit = slash != std::string::npos && !report_.missing.empty() &&
                           report_.missing[0] == name.substr(slash + 1);
    return would_fit ? fmt::format("; .part = {:?} would take it", name.substr(0, slash)) : "";
  }

  /// The likely cause, if no field has found its tensor. It ends a list that may be very long.
  [[nodiscard]] std::string advice() const {
    if (!used_.empty() || report_.missing.empty() || table_.tensors.empty()) return "";
    const std::string& first = table_.tensors.begin()->first;
    const bool has_parts = !options_.part.empty() || first.find('/') != std::string::npos;
    return fmt::format("\nNo name matches. The file's are such as {:?}; check {}", excerpt(first),
                       has_parts ? ".part and .rename" : ".rename");
  }

  [[nodiscard]] std::string_view said(std::string_view key) const {
    const auto found = table_.metadata.find(key);
    return found != table_.metadata.end() ? found->second : std::string_view();
  }

  bool check_dtype(const Entry& entry, const StoredTensor& stored) {
    const DataType wanted = entry.declared.dtype;
    const bool can_cast = stored.read_dtype() != DataType::invalid && is_plain_type(wanted) &&
                          is_complex_type(stored.dtype) == is_complex_type(wanted);
    const bool is_packed = entry.packing != nullptr && is_dtype_in<FloatTypes>(stored.dtype);
    if (stored.dtype == wanted || is_packed || (can_cast && options_.cast_dtypes)) return true;
    if (entry.packing != nullptr && stored.dtype == DataType::uint8) {
      object(fmt::format(
          "{0:?} is uint8 in the file, which lacks the metadata \"{1}{0}\" that names its format",
          entry.key, packed_key));
      return false;
    }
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

  [[nodiscard]] bool fits_in_other_layout(const Entry& kernel) const {
    const StoredField other = find(kernel, !is_pytorch_);
    return other.problem.empty() &&
           fits(kernel, own_extents(other.extents, !is_pytorch_), options_.allow_resize);
  }

  bool check_shape(const Entry& entry, const Extents& stored) {
    const bool is_turned = is_pytorch_ && entry.is_kernel;
    const Extents sizes = own_extents(stored, is_turned);
    const bool fits_otherwise = entry.is_kernel && fits_in_other_layout(entry);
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
    object(fmt::format("{:?} has sizes {} in the file, but needs {}{}", entry.key, Sizes{stored},
                       Sizes{file_view(entry.declared.extents, is_turned).extents}, hint));
    return false;
  }

  const io::LoadOptions& options_;
  bool is_new_;
  WeightFiles files_;
  const TensorTable& table_;
  FieldFinder finder_;
  MappedFiles mapped_;
  bool is_pytorch_ = false;
  bool is_layout_known_ = false;
  /// The first kernel that fits in both layouts.
  std::string doubtful_;

  std::set<std::string, std::less<>> fields_;
  std::set<std::string, std::less<>> used_;
  std::set<std::string, std::less<>> passed_over_;
  std::string problems_;
  std::vector<FieldRead> reads_;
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

/// The elements of a deferred tensor, in a plain buffer.
inline Array made_dense(const Array& deferred) {
  Buffer& dense = deferred.deferred().densify();
  ++dense.references;
  return {Shared<Buffer>(&dense), {}, deferred.extents};
}

/// The file is opened first, so that a bad one costs no construction.
TFDSL_ENTRY_POINT void load_new_model(const io::Source& source,
                                      const std::function<ModelView()>& construct,
                                      const io::LoadOptions& options) {
  Loading loading(source, options, true);
  struct Undo {
    std::optional<Generator> generator = default_generator.get();
    ~Undo() {
      if (generator) default_generator.set(*generator);
    }
  } undo;
  const ModelView model = construct();
  loading.model_alone(model);
  loading.finish();
  pack_fields(model);
  model.each([](const Field& /*field*/, const Leaf& leaf) {
    const Array left = leaf.read();
    if (left.is_deferred() && !left.buffer->is_packed) write_leaf(leaf, made_dense(left));
  });
  undo.generator.reset();
}

}  // namespace tfdsl::detail
