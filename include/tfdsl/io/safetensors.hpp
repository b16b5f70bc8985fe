#pragma once

#include <concepts>

#include "tfdsl/io/checkpoints/contents.hpp"
#include "tfdsl/io/limits.hpp"
#include "tfdsl/io/source.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail {
TensorTable read_safetensors_header(const SourceFile& file, const io::Limits& limits);
io::TensorFile read_safetensors(const io::Source& source, bool cast_dtypes,
                                const io::Limits& limits);
}  // namespace tfdsl::detail
#else
#include "tfdsl/io/checkpoints/safetensors_file.hpp"
#endif

namespace tfdsl::io {

/// Options of `load_safetensors`. `load` takes `LoadOptions` instead.
struct SafetensorsOptions {
  /// Gives the floats of 8 bits and fewer, which no tensor has, as float32.
  bool cast_dtypes = false;
  /// A file that exceeds these is a `FormatError`.
  Limits limits = {};
};

/// All that a safetensors file holds, whatever wrote it. Throws `FormatError`. It is a template so
/// that `{}` is taken for limits.
template <std::same_as<SafetensorsOptions> Options = SafetensorsOptions>
TensorFile load_safetensors(const Source& source, const Options& options) {
  return detail::read_safetensors(source, options.cast_dtypes, options.limits);
}

inline TensorFile load_safetensors(const Source& source, const Limits& limits = {}) {
  return load_safetensors(source, SafetensorsOptions{.limits = limits});
}

}  // namespace tfdsl::io
