#pragma once

#include <string>

#include "tfdsl/io/limits.hpp"
#include "tfdsl/io/source.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail {
std::string read_text_file(const io::Source& source, const std::string& encoding,
                           const io::Limits& limits);
}  // namespace tfdsl::detail
#else
#include "tfdsl/io/streams/whole_file.hpp"
#endif

namespace tfdsl::io {

/// Options of `load_text`, which converts the file's encoding to UTF-8.
struct TextOptions {
  /// As iconv names it, such as "windows-1252". A byte order mark overrides it.
  std::string encoding = "UTF-8";
  /// `max_bytes` bounds the file's content, after any decompression.
  Limits limits = {};
};

/// A text file in UTF-8, with no byte order mark, and with "\n" for "\r\n" and "\r".
inline std::string load_text(const Source& source, const TextOptions& options = {}) {
  return detail::read_text_file(source, options.encoding, options.limits);
}

}  // namespace tfdsl::io
