#pragma once

// Numbers as spreadsheets write them: `1,234.5`, `1.234,5`, `1 234,5` and `1'234.5` are the same.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "tfdsl/io/bytes.hpp"
#include "tfdsl/storage/half.hpp"
#include "tfdsl/storage/text.hpp"

namespace tfdsl::detail::csv {

/// In any letter case. The words are in lower case.
inline bool is_one_of_words(std::string_view text, std::initializer_list<std::string_view> words) {
  const auto lower = [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + ('a' - 'A')) : letter;
  };
  return std::ranges::any_of(
      words, [&](std::string_view word) { return std::ranges::equal(text, word, {}, lower); });
}

inline bool is_missing(std::string_view text) {
  return is_one_of_words(text, {"", "na", "n/a", "#n/a", "null", "none", "nan"});
}

/// Rewrites a number whose decimal mark is `mark` as C spells it.
class NumberSpeller {
 public:
  static std::optional<std::string> spell(std::string_view text, char mark) {
    NumberSpeller speller(text);
    if (speller.read(mark)) return std::move(speller.plain_);
    return std::nullopt;
  }

 private:
  explicit NumberSpeller(std::string_view text) : rest_(text) {}

  bool take(std::string_view token) { return take_prefix(rest_, token); }

  void take_sign() {
    if (!take("+") && (take("-") || take("\u2212"))) plain_ += '-';
  }

  std::size_t take_digits() {
    std::size_t count = 0;
    while (count < rest_.size() && rest_[count] >= '0' && rest_[count] <= '9') ++count;
    plain_ += rest_.substr(0, count);
    rest_.remove_prefix(count);
    return count;
  }

  /// Groups of three digits, each behind the same separator.
  bool take_groups(char mark) {
    for (const std::string_view separator :
         {mark == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"}) {
      if (!rest_.starts_with(separator)) continue;
      while (take(separator)) {
        if (take_digits() != 3) return false;
      }
      break;
    }
    return true;
  }

  bool read(char mark) {
    take_sign();
    if (is_one_of_words(rest_, {"inf", "infinity", "nan"})) {
      plain_ += rest_;
      return true;
    }
    const bool may_have_groups = !rest_.starts_with('0');
    std::size_t digits = take_digits();
    if (may_have_groups && digits >= 1 && digits <= 3 && !take_groups(mark)) return false;
    if (take({&mark, 1})) {
      plain_ += '.';
      digits += take_digits();
    }
    if (take("e") || take("E")) {
      plain_ += 'e';
      take_sign();
      if (take_digits() == 0) return false;
    }
    return digits > 0 && rest_.empty();
  }

  std::string_view rest_;
  std::string plain_;
};

/// None if it is no `T`, or too large for one. An integer may end in `.0`, but has no exponent: a
/// spreadsheet writes one when it has dropped digits.
template <class T>
std::optional<T> parse_cell(std::string_view text, char mark) {
  if constexpr (std::is_same_v<T, bool>) {
    if (is_one_of_words(text, {"true", "yes", "1"})) return true;
    if (is_one_of_words(text, {"false", "no", "0"})) return false;
    return std::nullopt;
  } else {
    auto plain = NumberSpeller::spell(text, mark);
    if (!plain) return std::nullopt;
    const std::size_t last = plain->find_last_not_of('0');
    if (std::is_integral_v<T> && last != std::string::npos && (*plain)[last] == '.') {
      plain->resize(last);
    }
    const auto number = parse_number<Compute<T>>(*plain);
    if (!number) return std::nullopt;
    const auto value = static_cast<T>(*number);
    const bool overflows =
        std::isinf(static_cast<double>(value)) && plain->find_first_of("iI") == std::string::npos;
    return overflows ? std::nullopt : std::optional(value);
  }
}

}  // namespace tfdsl::detail::csv
