#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "tfdsl/io/charset.hpp"
#include "tfdsl/io/input_stream.hpp"

namespace tfdsl {
namespace detail {

/// Counted from 1.
inline std::size_t line_of(const std::string& text, const char* place) {
  std::size_t line = 1;
  for (const char* at = text.data(); at != place; ++at) {
    line += *at == '\n' || (*at == '\r' && at[1] != '\n') ? 1 : 0;
  }
  return line;
}

/// In UTF-8, with no byte order mark. Such a mark overrides `encoding`.
inline std::string decode_text(const SourceFile& file, std::string_view bytes,
                               std::string encoding) {
  constexpr std::string_view mark = "\uFEFF";
  if (bytes.starts_with(mark)) encoding = "UTF-8";
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) encoding = "UTF-16";
  std::string text;
  text.reserve(bytes.size());
  const bool is_valid = TextDecoder(file.op(), encoding).append(bytes, text);
  if (text.starts_with(mark)) text.erase(0, mark.size());
  if (const std::size_t zero = text.find('\0'); zero != std::string::npos) {
    file.refuse(fmt::format(
        "line {}: it has a zero byte, so it is binary, or needs an .encoding such as UTF-16LE",
        line_of(text, &text[zero])));
  }
  if (!is_valid) {
    file.refuse(fmt::format(R"(line {}: it is not {} text; give .encoding, such as "windows-1252")",
                            line_of(text, &text[text.size()]), encoding));
  }
  return text;
}

}  // namespace detail

namespace io {

struct TextOptions {
  /// As iconv names it, such as "windows-1252". A byte order mark overrides it.
  std::string encoding = "UTF-8";
  Limits limits = {};
};

/// A text file in UTF-8, with no byte order mark, and with "\n" for "\r\n" and "\r".
inline std::string load_text(const Source& source, const TextOptions& options = {}) {
  const detail::SourceFile file("load_text", source);
  std::string text = detail::decode_text(file, detail::InputStream(file).read_rest(options.limits),
                                         options.encoding);
  std::size_t size = 0;
  char previous = 0;
  for (const char next : text) {
    if (std::exchange(previous, next) != '\r' || next != '\n')
      text[size++] = next == '\r' ? '\n' : next;
  }
  text.resize(size);
  return text;
}

}  // namespace io
}  // namespace tfdsl
