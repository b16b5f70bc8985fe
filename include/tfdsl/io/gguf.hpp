#pragma once

// GGUF, the files of llama.cpp. `io::load` and `io::load_new` read their tensors.

#include <filesystem>

#include "tfdsl/io/checkpoint.hpp"
#include "tfdsl/io/gguf/metadata.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail {
io::GgufMetadata read_gguf_metadata(const io::Source& source, const io::Limits& limits);
void write_gguf(const std::filesystem::path& path, ModelView model, const io::GgufOptions& options);
}  // namespace tfdsl::detail
#else
#include "tfdsl/io/gguf/reader.hpp"
#include "tfdsl/io/gguf/writer.hpp"
#endif

namespace tfdsl::io {

/// The sizes, the vocabulary and whatever else a file says about its model. It reads no tensor.
inline GgufMetadata load_gguf_metadata(const Source& source, const Limits& limits = {}) {
  return detail::read_gguf_metadata(source, limits);
}

/// Writes each tensor in its own dtype or packed format, and kernels in PyTorch's layout. GGUF has
/// no `Int8`, so that becomes Q8_0, or `float` if it does not fill the blocks. The file is replaced
/// whole, or else it stays as it was.
template <Model M>
void save_gguf(const std::filesystem::path& path, const M& model, const GgufOptions& options = {}) {
  detail::write_gguf(path, detail::ModelView::of(model), options);
}

}  // namespace tfdsl::io
