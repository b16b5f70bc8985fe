#pragma once

// What a step looks for in text: a string, a class of characters or a regular expression.

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "tfdsl/text/pipeline/json_tree.hpp"
#include "tfdsl/text/pipeline/regex.hpp"

namespace tfdsl::detail::tokenizing {

using TakeMatch = std::function<void(std::size_t start, std::size_t end)>;
using Finder = std::function<void(std::string_view text, const TakeMatch& take)>;

inline Finder string_finder(std::string_view wanted) {
  return [wanted = std::string(wanted)](std::string_view text, const TakeMatch& take) {
    for (std::size_t start = 0; (start = text.find(wanted, start)) != std::string_view::npos;
         start += wanted.size()) {
      take(start, start + wanted.size());
    }
  };
}

/// Each character is a match of its own.
inline Finder class_finder(bool (*is_wanted)(Code)) {
  return [is_wanted](std::string_view text, const TakeMatch& take) {
    std::size_t start = 0;
    for_each_character(text, [&](const Character& next) {
      if (is_wanted(next.code)) take(start, start + next.bytes.size());
      start += next.bytes.size();
    });
  };
}

inline Finder regex_finder(const Regex& regex) {
  return
      [regex](std::string_view text, const TakeMatch& take) { regex.for_each_match(text, take); };
}

/// The file's patterns are Oniguruma's. This reads one piece by piece, and lets through only what
/// means the same to PCRE2.
inline std::string translated_pattern(const Json& json) {
  static const Regex pieces(
      R"re(\\[pP]\{[A-Z][a-z]?\}|\\x\{[0-9a-fA-F]+\}|\\x[0-7][0-9a-fA-F]|\\[sSdDrntfAz]|\\[ -/:-@\[-`{-~])re"
      R"re(|\(\?(?:[:=!>]|<[=!]|i:)|\(\?.?|\(\*|\{\d*,?\d*\}[+?]?|\[\^?\]?|&&|\\.?|(?s:.))re");
  const std::string_view pattern = json.string();
  std::string result;
  bool is_in_class = false;
  pieces.for_each_match(pattern, [&](std::size_t start, std::size_t end) {
    const std::string_view piece = pattern.substr(start, end - start);
    bool is_same = true;
    if (piece[0] == '\\') {
      constexpr std::string_view escapes = R"(sSdDrntfAz !"#$%&'()*+,-./:;<=>?@[\]^_`{|}~)";
      is_same =
          piece.size() > 2 ? piece[1] > 0 : escapes.find(piece.back()) != std::string_view::npos;
    } else if (piece[0] == '[') {
      is_same = !std::exchange(is_in_class, true) && !piece.ends_with(']');
    } else if (is_in_class) {
      is_same = piece != "&&";
      is_in_class = !piece.ends_with(']');
    } else if (piece[0] == '(' && piece.size() > 1) {
      is_same =
          std::string_view("(?: (?= (?! (?> (?<= (?<! (?i: ").find(fmt::format("{} ", piece)) !=
          std::string_view::npos;
    } else if (piece[0] == '{' && piece.size() > 1) {
      is_same = piece[1] != ',' && piece.ends_with('}');
    }
    if (!is_same) json.refuse(fmt::format("has {}, which is not supported", excerpt(piece)));
    // To PCRE2, U+180E is a space.
    if (piece == R"(\s)" || piece == R"(\S)") {
      result += piece[1] == 's' ? R"(\p{White_Space})" : R"(\P{White_Space})";
    } else {
      result += piece;
    }
  });
  return result;
}

/// From `{"String": ...}` or `{"Regex": ...}`.
inline Finder read_finder(const Json& pattern) {
  pattern.allow_only({"String", "Regex"});
  if (const auto regex = pattern.find("Regex")) {
    return regex_finder(Regex(translated_pattern(*regex), [&](const std::string& cause) {
      regex->refuse("is not a regular expression: " + cause);
    }));
  }
  if (pattern["String"].string().empty()) pattern["String"].refuse("is empty");
  return string_finder(pattern["String"].string());
}

inline std::string replaced(std::string_view text, const Finder& find, std::string_view content) {
  std::string result;
  std::size_t done = 0;
  find(text, [&](std::size_t start, std::size_t end) {
    result.append(text.substr(done, start - done)).append(content);
    done = end;
  });
  return result += text.substr(done);
}

/// What a step puts into the text. Its size is bounded, so that the text's growth is.
inline std::string read_insertion(const Json& json) {
  constexpr std::size_t most = 64;
  if (json.string().size() > most) json.refuse(fmt::format("has over {} bytes", most));
  return std::string(json.string());
}

inline std::string read_character(const Json& json) {
  const std::string_view text = json.string();
  if (text.empty() || first_character(text).bytes != text) json.refuse("must be one character");
  return std::string(text);
}

}  // namespace tfdsl::detail::tokenizing
