#pragma once

// Unicode's normal forms, and lower case.

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/text/pipeline/characters.hpp"

namespace tfdsl::detail::tokenizing {

struct NormalForm {
  /// The C of NFC and NFKC.
  bool is_composed = false;
  /// The K of NFKC and NFKD.
  bool is_compatible = false;

  std::string operator()(std::string_view text) const {
    std::vector<Code> codes = decomposed(text);
    order_marks(codes);
    if (is_composed) {
      const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
      codes.resize(static_cast<std::size_t>(
          utf8proc_normalize_utf32(codes.data(), std::ssize(codes), options)));
    }
    std::string result;
    for (const Code code : codes) append(result, code);
    return result;
  }

 private:
  /// Sorts each run of marks by class, and stably. utf8proc would take quadratic time.
  static void order_marks(std::vector<Code>& codes) {
    const auto class_of = [](Code code) { return utf8proc_get_property(code)->combining_class; };
    for (auto start = codes.begin(), end = start; start != codes.end(); start = end) {
      end = std::ranges::find(start + 1, codes.end(), 0, class_of);
      if (std::ranges::is_sorted(start, end, {}, class_of)) continue;
      std::map<int, std::vector<Code>> classes;
      for (auto code = start; code != end; ++code) classes[class_of(*code)].push_back(*code);
      for (const auto& [number, marks] : classes) start = std::ranges::copy(marks, start).out;
    }
  }

  [[nodiscard]] std::vector<Code> decomposed(std::string_view text) const {
    const auto options =
        static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | (is_compatible ? UTF8PROC_COMPAT : 0));
    std::vector<Code> codes;
    codes.reserve(text.size());
    std::array<Code, 32> parts{};  // The longest, of U+FDFA, has 18.
    for_each_character(text, [&](const Character& next) {
      if (next.code < 0x80) return codes.push_back(next.code);
      const auto count =
          utf8proc_decompose_char(next.code, parts.data(), std::ssize(parts), options, nullptr);
      codes.insert(codes.end(), parts.begin(), parts.begin() + count);
    });
    return codes;
  }
};

/// Each character by itself, so that a final sigma is as any other.
inline std::string lowercased(std::string_view text) {
  std::string result;
  for_each_character(text, [&](const Character& next) {
    append(result, utf8proc_tolower(next.code));
    if (next.bytes == "İ") result += "\u0307";
  });
  return result;
}

}  // namespace tfdsl::detail::tokenizing
