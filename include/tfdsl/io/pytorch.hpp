#pragma once

#include <concepts>

#include "tfdsl/io/safetensors.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail {
io::TensorFile read_pytorch(const io::Source& source, bool cast_dtypes, const io::Limits& limits);
}  // namespace tfdsl::detail
#else
#include "tfdsl/io/checkpoints/weight_files.hpp"
#endif

namespace tfdsl::io {

/// Options of `load_pytorch`: `cast_dtypes` and `limits`, as for `load_safetensors`.
using PytorchOptions = SafetensorsOptions;

/// All the tensors of what `torch.save` wrote, or of anything else that `load` takes. The keys of
/// nested dicts are joined by slashes, and numbers and strings become metadata. Nothing in the file
/// is run, and any other object is a `FormatError`. It is a template so that `{}` is taken for
/// limits.
template <std::same_as<PytorchOptions> Options = PytorchOptions>
TensorFile load_pytorch(const Source& source, const Options& options) {
  return detail::read_pytorch(source, options.cast_dtypes, options.limits);
}

inline TensorFile load_pytorch(const Source& source, const Limits& limits = {}) {
  return load_pytorch(source, PytorchOptions{.limits = limits});
}

}  // namespace tfdsl::io
