#pragma once

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/io/streams/bytes.hpp"

namespace tfdsl::detail {

/// Turns text in one encoding into another, as iconv names them.
class TextDecoder {
 public:
  TextDecoder(const char* op, const std::string& encoding, const char* target = "UTF-8")
      : handle_(iconv_open(target, encoding.c_str())) {
    if (reinterpret_cast<std::intptr_t>(handle_) != -1) return;
    fail<ValueError>("{}: the encoding {:?} is not known", op, encoding);
  }
  TextDecoder(const TextDecoder&) = delete;
  TextDecoder& operator=(const TextDecoder&) = delete;
  ~TextDecoder() { iconv_close(handle_); }

  /// Moves as much as is valid from `bytes` to the end of `text`, and returns whether the rest is
  /// at most the start of a character.
  template <class Letter>
  bool take(std::string_view& bytes, std::basic_string<Letter>& text) {
    int error = bytes.empty() ? 0 : E2BIG;
    while (error == E2BIG) {
      char* from = const_cast<char*>(bytes.data());
      std::size_t left = bytes.size();
      error = convert(&from, left, text);
      bytes = {from, left};
    }
    return error != EILSEQ;
  }

  /// Adds a last character that waits to see whether an accent follows it.
  void finish(std::string& text) {
    std::size_t nothing = 0;
    convert(nullptr, nothing, text);
  }

  /// Adds to `text` as far as the bytes are valid, and returns whether they all are.
  template <class Letter>
  bool append(std::string_view bytes, std::basic_string<Letter>& text) {
    return take(bytes, text) && bytes.empty();
  }

 private:
  /// Returns `errno`, or 0.
  template <class Letter>
  int convert(char** from, std::size_t& left, std::basic_string<Letter>& text) {
    const std::size_t before = text.size();
    text.resize(before + left + 16);
    char* to = reinterpret_cast<char*>(&text[before]);
    std::size_t room = (text.size() - before) * sizeof(Letter);
    const int error = iconv(handle_, from, &left, &to, &room) == SIZE_MAX ? errno : 0;
    text.resize(text.size() - room / sizeof(Letter));
    return error;
  }

  iconv_t handle_;
};

/// Whether ASCII is known to stand for itself in an encoding. Such text needs no iconv, which takes
/// as long as all the rest of reading a table.
inline bool extends_ascii(const std::string& encoding) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::any_of(
      std::array{"utf-8", "windows-1252", "iso-8859-1"},
      [&](std::string_view name) { return std::ranges::equal(encoding, name, {}, lower); });
}

inline bool is_ascii(std::string_view bytes) {
  std::uint64_t all = 0;
  for (; bytes.size() >= sizeof all; bytes.remove_prefix(sizeof all))
    all |= number_at<std::uint64_t>(bytes, 0);
  for (const char byte : bytes) all |= static_cast<unsigned char>(byte);
  return (all & 0x8080'8080'8080'8080U) == 0;
}

}  // namespace tfdsl::detail
