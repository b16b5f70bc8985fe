#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tfdsl/io/streams/charset.hpp"
#include "tfdsl/io/streams/input_stream.hpp"

namespace tfdsl::detail {

/// The size of the line end that `text` begins with, or 0. Python's `csv` module writes CR CR LF
/// to a text file on Windows.
inline std::size_t line_end_size(std::string_view text) {
  if (text.starts_with("\r\r\n")) return 3;
  if (text.starts_with("\r\n")) return 2;
  return text.starts_with('\n') || text.starts_with('\r') ? 1 : 0;
}

inline std::size_t count_line_ends(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\n' && text[i] != '\r') continue;
    i += line_end_size(text.substr(i)) - 1;
    ++count;
  }
  return count;
}

/// Reads a file's text a block at a time, in UTF-8 with no byte order mark. Such a mark overrides
/// the encoding.
class TextStream {
 public:
  TextStream(const SourceFile& file, const std::string& encoding, const io::Limits& limits)
      : file_(file), input_(file), limits_(limits), bytes_(input_.read_block(limits)) {
    encoding_ = marked_encoding().value_or(encoding);
    decoder_ = std::make_unique<TextDecoder>(file.op(), encoding_);
    extends_ascii_ = extends_ascii(encoding_);
  }

  /// The bytes that are next to be decoded.
  [[nodiscard]] std::string_view ahead() const { return bytes_; }

  [[nodiscard]] bool has_ended() const { return bytes_.empty(); }

  /// Adds the next block to `text`, which begins on the line `first_line` of the file.
  void append_to(std::string& text, std::size_t first_line) {
    const std::size_t before = text.size();
    std::string_view rest = bytes_;
    if (extends_ascii_ && is_ascii(rest)) text += std::exchange(rest, {});
    bool is_valid = decoder_->take(rest, text);
    std::string next = is_valid ? input_.read_block(limits_) : "";
    is_valid = is_valid && (rest.empty() || !next.empty());
    bytes_ = std::move(next.insert(0, rest));
    if (has_ended()) decoder_->finish(text);
    if (std::exchange(is_at_start_, false) && text.starts_with(mark)) text.erase(0, mark.size());

    const std::size_t zero = text.find('\0', before);
    if (zero == std::string::npos && is_valid) return;
    file_.refuse(fmt::format(
        "line {}: {}", first_line + count_line_ends(std::string_view(text).substr(0, zero)),
        zero != std::string::npos
            ? "it has a zero byte, so it is binary, or needs an .encoding such as UTF-16LE"
            : fmt::format(R"(it is not {} text; give .encoding, such as "windows-1252")",
                          encoding_)));
  }

 private:
  static constexpr std::string_view mark = "\uFEFF";

  [[nodiscard]] std::optional<std::string> marked_encoding() const {
    if (bytes_.starts_with(mark)) return "UTF-8";
    if (bytes_.starts_with({"\xFF\xFE\0\0", 4}) || bytes_.starts_with({"\0\0\xFE\xFF", 4}))
      return "UTF-32";
    if (bytes_.starts_with("\xFF\xFE") || bytes_.starts_with("\xFE\xFF")) return "UTF-16";
    return std::nullopt;
  }

  const SourceFile& file_;
  InputStream input_;
  io::Limits limits_;
  std::string bytes_;
  std::string encoding_;
  std::unique_ptr<TextDecoder> decoder_;
  bool extends_ascii_ = false;
  bool is_at_start_ = true;
};

}  // namespace tfdsl::detail
