#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tfdsl/io/streams/bytes.hpp"
#include "tfdsl/text/pipeline/characters.hpp"
#include "tfdsl/text/pipeline/json_tree.hpp"

namespace tfdsl::detail::tokenizing {

inline std::string read_base64(const Json& json) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const std::string_view text = json.string();
  std::string bytes;
  std::size_t bits = 0;
  unsigned count = 0;
  for (const char digit : text.substr(0, text.find_last_not_of('=') + 1)) {
    const std::size_t value = digits.find(digit);
    if (value == std::string_view::npos) json.refuse("is not base64");
    bits = bits << 6U | value;
    count += 6;
    if (count >= 8) bytes += static_cast<char>(bits >> (count -= 8));
  }
  return bytes;
}

/// SentencePiece's rules of normalization. The bytes are the size of a double-array trie, that trie
/// as darts-clone lays it out, and the replacements that its leaves point to, each ended by a zero.
class Charsmap {
 public:
  explicit Charsmap(const Json& json) {
    const std::string bytes = read_base64(json);
    const std::size_t size = bytes.size() < 4 ? 0 : number_at<std::uint32_t>(bytes, 0);
    if (size == 0 || size % 4 != 0 || size > bytes.size() - 4)
      json.refuse("is cut short or damaged");
    units_ = bytes.substr(4, size);
    replacements_ = bytes.substr(4 + size);
    if (valid_size(replacements_) < replacements_.size()) json.refuse("has text that is not UTF-8");
    for (std::size_t start = 0, end = 0; start < replacements_.size(); start = end + 1) {
      end = replacements_.find('\0', start);
      if (end == std::string::npos || end - start > 256) json.refuse("is cut short or damaged");
    }
  }

  /// As in the tokenizers library, a short grapheme is looked up whole before its characters are.
  std::string operator()(std::string_view text) const {
    std::string result;
    const auto add = [&](std::string_view grapheme) {
      const auto whole = grapheme.size() < 6 ? find(grapheme) : std::nullopt;
      if (whole) return void(result += *whole);
      for_each_character(grapheme, [&](const Character& next) {
        result += find(next.bytes).value_or(next.bytes);
      });
    };
    std::size_t start = 0;
    std::size_t end = 0;
    Code previous = 0;
    utf8proc_int32_t state = 0;
    for_each_character(text, [&](const Character& next) {
      if (end > 0 && utf8proc_grapheme_break_stateful(previous, next.code, &state)) {
        add(text.substr(start, end - start));
        start = end;
      }
      previous = next.code;
      end += next.bytes.size();
    });
    add(text.substr(start));
    return result;
  }

 private:
  static constexpr std::uint32_t leaf_bit = 1U << 31U;

  /// Outside the array is a leaf, which no byte leads to and which has no replacement.
  [[nodiscard]] std::uint32_t unit(std::size_t index) const {
    return index < units_.size() / 4 ? number_at<std::uint32_t>(units_, 4 * index) : UINT32_MAX;
  }

  static std::uint32_t offset_in(std::uint32_t unit) {
    return unit >> 10U << ((unit & 0x200U) != 0 ? 8U : 0U);
  }

  /// The replacement of the shortest rule that `key` begins with.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const {
    std::uint32_t index = offset_in(unit(0));
    for (const char letter : key) {
      const auto byte = static_cast<unsigned char>(letter);
      const std::uint32_t child = unit(index ^= byte);
      if (byte == 0 || (child & (leaf_bit | 0xFFU)) != byte) break;
      index ^= offset_in(child);
      if ((child & 0x100U) == 0) continue;
      const std::size_t start = unit(index) & ~leaf_bit;
      if (start >= replacements_.size() || is_continuation(replacements_[start]))
        fail<FormatError>("Tokenizer: the precompiled_charsmap is damaged");
      return replacements_.c_str() + start;
    }
    return std::nullopt;
  }

  std::string units_;
  std::string replacements_;
};

}  // namespace tfdsl::detail::tokenizing
