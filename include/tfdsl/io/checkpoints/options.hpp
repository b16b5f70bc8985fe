#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tfdsl/io/archive.hpp"
#include "tfdsl/io/checkpoints/contents.hpp"
#include "tfdsl/io/limits.hpp"

namespace tfdsl::io {

/// Options of `save` and `to_safetensors`. With `NamedTensors`, setting `rename`, `skip` or
/// `layout` is a `ValueError`.
struct SaveOptions {
  /// Maps each field's path to its name in the file. By default they are the same.
  Rename rename = {};
  /// The paths of fields, or of parts of the model, to leave out.
  std::vector<std::string> skip = {};
  /// The order of a kernel's axes in the file: [taps..., in, out] for TensorFlow, or
  /// [out, in, taps...] for PyTorch.
  KernelLayout layout = KernelLayout::tensorflow;
  /// Keys that begin with "tfdsl." are the library's, and are kept only with `NamedTensors`.
  Metadata metadata = {};
  /// A file that would not load under these limits is not written, and is a `ValueError`.
  Limits limits = {};
};

/// A tensor with `whole` in its name is those with each of `parts` there instead, side by side
/// along the output axis: `{"qkv_proj", {"q_proj", "k_proj", "v_proj"}}`.
struct JoinedParts {
  /// The name of the joined layer, such as "qkv_proj". It matches whole parts of a name, between
  /// dots.
  std::string whole;
  /// The names of the separate layers, in the order in which they are concatenated. No names, an
  /// empty name or a repeated name is a `ValueError`.
  std::vector<std::string> parts;
  /// The parts that may have a `weight` and no `bias` in the file. Their share of the bias is 0.
  std::vector<std::string> unbiased = {};
};

/// Options of `load` and `load_new`. By default, the file and the model must agree in every name,
/// dtype and shape.
struct LoadOptions {
  /// Maps each field's path to its name in the file. By default they are the same.
  Rename rename = {};
  /// The paths of fields, or of parts of the model, that stay as they are.
  std::vector<std::string> skip = {};
  /// If it is left out: what a file of tfdsl's says, PyTorch's for one of `torch.save`, and for any
  /// other TensorFlow's, provided that some kernel fits only that way.
  std::optional<KernelLayout> layout = std::nullopt;
  /// Converts another dtype. To a float a value is rounded; any other change is an error.
  bool cast_dtypes = false;
  /// Leaves as they are the fields that the file lacks.
  bool allow_missing = false;
  /// Passes over the file's other tensors.
  bool allow_unused = false;
  /// Lets named and dynamic sizes become the file's. Those that are 0 always do.
  bool allow_resize = false;
  /// For a model: the part of a `Checkpoint` to load it from, such as a moving average, or
  /// the key of the state dict within a PyTorch file.
  std::string part = {};
  /// A file that exceeds these is a `FormatError`.
  Limits limits = {};
  /// Whether tensors that need no conversion use the file's own pages until they are written. The
  /// file must then not be changed in place. If it is left out, `load_new` maps and `load` copies.
  std::optional<bool> map = std::nullopt;
  /// Weights that the model has joined and the file has apart, or the other way round. The names
  /// are those after `rename`.
  std::vector<JoinedParts> parts = {};
  /// The file may have unused tensors with one of these as whole parts of their names.
  std::vector<std::string> ignore = {};
};

/// What `load` returns: the mismatches that the options allowed, and the file's metadata.
struct LoadReport {
  /// The names, after `rename`, that the file lacks and that `allow_missing` let pass.
  std::vector<std::string> missing;
  /// The names of the file's tensors that `allow_unused` let pass. Those that `skip` or `ignore`
  /// covers are not listed.
  std::vector<std::string> unused;
  /// All of the file's metadata, including the library's own keys, which begin with "tfdsl.".
  Metadata metadata;
};

}  // namespace tfdsl::io
