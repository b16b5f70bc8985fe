#pragma once

// The characters of UTF-8 text, and their classes.

#include <utf8proc.h>

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

namespace tfdsl::detail::tokenizing {

using Code = utf8proc_int32_t;

inline constexpr std::string_view replacement_character = "\uFFFD";

inline bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

/// How some bytes begin: with a character, with a start of one that more bytes could complete, or
/// with what one U+FFFD stands for (the Unicode Standard, section 3.9, "maximal subparts").
struct Opening {
  enum { whole, cut, invalid } kind;
  std::size_t size;
};

inline Opening opening_of(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return {Opening::whole, 1};
  if (lead < 0xC2 || lead > 0xF4) return {Opening::invalid, 1};
  const std::size_t size = 2U + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
  for (std::size_t i = 1; i < size; ++i) {
    if (i == bytes.size()) return {Opening::cut, i};
    const auto next = static_cast<unsigned char>(bytes[i]);
    const bool is_overlong = (lead == 0xE0 && next < 0xA0) || (lead == 0xF0 && next < 0x90);
    const bool is_no_code = (lead == 0xED && next > 0x9F) || (lead == 0xF4 && next > 0x8F);
    if (!is_continuation(bytes[i]) || (i == 1 && (is_overlong || is_no_code)))
      return {Opening::invalid, i};
  }
  return {Opening::whole, size};
}

/// How many of the first bytes are whole characters.
inline std::size_t valid_size(std::string_view bytes) {
  std::size_t size = 0;
  while (size < bytes.size()) {
    const Opening next = opening_of(bytes.substr(size));
    if (next.kind != Opening::whole) break;
    size += next.size;
  }
  return size;
}

// The rest takes valid text.

struct Character {
  Code code;
  std::string_view bytes;
};

inline Character first_character(std::string_view text) {
  Code code = static_cast<unsigned char>(text[0]);
  if (code < 0x80) return {code, text.substr(0, 1)};
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&text.front()),
                                     std::ssize(text), &code);
  return {code, text.substr(0, static_cast<std::size_t>(size))};
}

inline Character last_character(std::string_view text) {
  std::size_t start = text.size() - 1;
  while (is_continuation(text[start])) --start;
  return first_character(text.substr(start));
}

void for_each_character(std::string_view text, const auto& take) {
  while (!text.empty()) {
    const Character next = first_character(text);
    take(next);
    text.remove_prefix(next.bytes.size());
  }
}

inline void append(std::string& text, Code code) {
  if (code < 0x80) return text.push_back(static_cast<char>(code));
  std::array<char, 4> bytes{};
  const auto size = utf8proc_encode_char(code, reinterpret_cast<utf8proc_uint8_t*>(bytes.data()));
  text.append(bytes.data(), static_cast<std::size_t>(size));
}

/// Whether the general category is this one, such as "Mn", or in this group, such as "M".
inline bool has_category(Code code, std::string_view category) {
  return std::string_view(utf8proc_category_string(code), 2).starts_with(category);
}

/// Unicode's White_Space.
inline bool is_space(Code code) {
  if (code < 0x80) return code == ' ' || (code >= '\t' && code <= '\r');
  return code == 0x85 || has_category(code, "Z");
}

inline bool is_number(Code code) {
  return code < 0x80 ? code >= '0' && code <= '9' : has_category(code, "N");
}

/// It counts the symbols of ASCII too.
inline bool is_punctuation(Code code) {
  return has_category(code, "P") || (code < 0x80 && has_category(code, "S"));
}

inline std::string_view without_leading_spaces(std::string_view text) {
  while (!text.empty() && is_space(first_character(text).code))
    text.remove_prefix(first_character(text).bytes.size());
  return text;
}

inline std::string_view without_trailing_spaces(std::string_view text) {
  while (!text.empty() && is_space(last_character(text).code))
    text.remove_suffix(last_character(text).bytes.size());
  return text;
}

}  // namespace tfdsl::detail::tokenizing
