#pragma once

#include <concepts>
#include <filesystem>
#include <string>
#include <vector>

#include "tfdsl/io/npy.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail {
io::NamedTensors read_npz(const io::Source& source, const std::vector<std::string>* wanted,
                          const io::Limits& limits);
void write_npz(const std::filesystem::path& path, const io::NamedTensors& tensors, bool compress,
               const io::Limits& limits);
}  // namespace tfdsl::detail
#else
#include "tfdsl/io/arrays/npz_file.hpp"
#endif

namespace tfdsl::io {

/// Options of `save_npz`. By default the arrays are not compressed, as with `numpy.savez`.
struct NpzOptions {
  /// As `numpy.savez_compressed`.
  bool compress = false;
  /// A file that would not load under these limits is not written, and is a `ValueError`.
  Limits limits = {};
};

/// Reads all the arrays of an .npz file, and verifies their checksums. Throws `FormatError`.
inline NamedTensors load_npz(const Source& source, const Limits& limits = {}) {
  return detail::read_npz(source, nullptr, limits);
}

/// Only these, whatever else it holds. It is a template so that `{.max_bytes = n}` is not taken for
/// names.
template <std::same_as<std::vector<std::string>> Names = std::vector<std::string>>
NamedTensors load_npz(const Source& source, const Names& names, const Limits& limits = {}) {
  return detail::read_npz(source, &names, limits);
}

/// Replaces the file whole, or throws and leaves it as it was.
inline void save_npz(const std::filesystem::path& path, const NamedTensors& tensors,
                     NpzOptions options = {}) {
  detail::write_npz(path, tensors, options.compress, options.limits);
}

}  // namespace tfdsl::io
