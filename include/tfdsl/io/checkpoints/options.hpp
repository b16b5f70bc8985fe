#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tfdsl/io/archive.hpp"
#include "tfdsl/io/checkpoints/contents.hpp"
#include "tfdsl/io/limits.hpp"

namespace tfdsl::io {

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

struct LoadOptions {
  Rename rename = {};
  /// The paths of fields, or of parts of the model, that stay as they are.
  std::vector<std::string> skip = {};
  /// If it is left out: what a file of tfdsl's says, and for any other TensorFlow's, provided that
  /// some kernel fits only that way.
  std::optional<KernelLayout> layout = std::nullopt;
  /// Converts another dtype. To a float a value is rounded; any other change is an error.
  bool cast_dtypes = false;
  /// Leaves as they are the fields that the file lacks.
  bool allow_missing = false;
  /// Passes over the file's other tensors.
  bool allow_unused = false;
  /// Lets named and dynamic sizes become the file's. Those that are 0 always do.
  bool allow_resize = false;
  /// For a model: the part of a `Checkpoint` to load it from, such as a moving average.
  std::string part = {};
  Limits limits = {};
};

struct LoadReport {
  /// The names that `allow_missing` and `allow_unused` let pass.
  std::vector<std::string> missing;
  std::vector<std::string> unused;
  Metadata metadata;
};

}  // namespace tfdsl::io
