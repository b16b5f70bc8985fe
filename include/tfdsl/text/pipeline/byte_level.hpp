#pragma once

// A byte-level vocabulary spells each byte as a visible character: that of Latin-1 if it has one,
// and else the next from U+0100.

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "tfdsl/text/pipeline/characters.hpp"

namespace tfdsl::detail::tokenizing {

struct ByteAlphabet {
  std::array<Code, 256> letters{};
  /// For each letter, one more than its byte.
  std::array<int, 512> bytes{};

  constexpr ByteAlphabet() {
    for (std::size_t byte = 0, spare = 256; byte < 256; ++byte) {
      const bool is_visible = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
      const std::size_t letter = is_visible ? byte : spare++;
      letters[byte] = static_cast<Code>(letter);
      bytes[letter] = static_cast<int>(byte) + 1;
    }
  }
};

inline constexpr ByteAlphabet byte_alphabet;

inline std::string letters_of_bytes(std::string_view bytes) {
  std::string letters;
  for (const char byte : bytes)
    append(letters, byte_alphabet.letters[static_cast<unsigned char>(byte)]);
  return letters;
}

/// A token with any other character, as an added one may have, stands for itself.
inline std::string bytes_of_letters(std::string_view token) {
  std::string bytes;
  bool is_spelled = true;
  for_each_character(token, [&](const Character& next) {
    const auto letter = static_cast<std::size_t>(next.code);
    is_spelled =
        is_spelled && letter < byte_alphabet.bytes.size() && byte_alphabet.bytes[letter] > 0;
    if (is_spelled) bytes += static_cast<char>(byte_alphabet.bytes[letter] - 1);
  });
  return is_spelled ? bytes : std::string(token);
}

}  // namespace tfdsl::detail::tokenizing
