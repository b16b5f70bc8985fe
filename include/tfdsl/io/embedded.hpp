#pragma once

// Weights as a C++ header, for `load_embedded`.

#include <filesystem>
#include <string_view>

#include "tfdsl/core/embedded.hpp"
#include "tfdsl/io/elements.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail {
void write_embedded(const std::filesystem::path& path, std::string_view name, ModelView model);
}  // namespace tfdsl::detail
#else
#include "tfdsl/io/checkpoints/embedded_file.hpp"
#endif

namespace tfdsl::io {

/// Writes a header that defines the constant `name`, which `load_embedded` takes.
template <Model M>
void save_embedded(const std::filesystem::path& path, const M& model, std::string_view name) {
  detail::write_embedded(path, name, detail::ModelView::of(model));
}

}  // namespace tfdsl::io
