#pragma once

// Files that are read or written in one piece.

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/streams/output.hpp"
#include "tfdsl/io/streams/text_stream.hpp"

namespace tfdsl::detail {

TFDSL_ENTRY_POINT std::string read_file(const SourceFile& file, const io::Limits& limits) {
  return InputStream(file).read_rest(limits);
}

inline std::string read_text(const SourceFile& file, const std::string& encoding,
                             const io::Limits& limits) {
  std::string text;
  for (TextStream stream(file, encoding, limits); !stream.has_ended();) {
    stream.append_to(text, 1);
  }
  std::size_t size = 0;
  char previous = 0;
  for (const char next : text) {
    if (std::exchange(previous, next) != '\r' || next != '\n')
      text[size++] = next == '\r' ? '\n' : next;
  }
  text.resize(size);
  return text;
}

TFDSL_ENTRY_POINT std::string read_text_file(const io::Source& source, const std::string& encoding,
                                             const io::Limits& limits) {
  return read_text(SourceFile("load_text", source), encoding, limits);
}

TFDSL_ENTRY_POINT void write_file(const char* op, const std::filesystem::path& path,
                                  std::string_view bytes) {
  OutputFile file(op, path);
  file.write(bytes);
  file.commit();
}

}  // namespace tfdsl::detail
