#pragma once

#include <iconv.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tfdsl/storage/errors.hpp"

namespace tfdsl::detail {

/// Turns text in one encoding, as iconv names it, into UTF-8.
class TextDecoder {
 public:
  TextDecoder(const char* op, const std::string& encoding)
      : handle_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<std::intptr_t>(handle_) != -1) return;
    fail<ValueError>("{}: the encoding {:?} is not known", op, encoding);
  }
  TextDecoder(const TextDecoder&) = delete;
  TextDecoder& operator=(const TextDecoder&) = delete;
  ~TextDecoder() { iconv_close(handle_); }

  /// Adds to `text` as far as the bytes are valid, and returns whether they all are.
  bool append(std::string_view bytes, std::string& text) {
    char* from = const_cast<char*>(bytes.data());
    for (std::size_t left = bytes.size(); left > 0;) {
      char block[1024];
      char* to = block;
      std::size_t room = sizeof block;
      const bool is_flawed = iconv(handle_, &from, &left, &to, &room) == SIZE_MAX && errno != E2BIG;
      text.append(block, to);
      if (is_flawed) return false;
    }
    return true;
  }

 private:
  iconv_t handle_;
};

inline bool is_utf8(std::string_view bytes) {
  std::string text;
  return TextDecoder("is_utf8", "UTF-8").append(bytes, text);
}

}  // namespace tfdsl::detail
