#pragma once

// Numbers as spreadsheets write them: `1,234.5`, `1.234,5`, `1 234,5` and `1'234.5` are the same.

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "tfdsl/common/text.hpp"
#include "tfdsl/io/csv/decimals.hpp"
#include "tfdsl/io/streams/bytes.hpp"
#include "tfdsl/storage/half.hpp"
#include "tfdsl/types/non_finite.hpp"

namespace tfdsl::detail::csv {

/// In any letter case. The words are in lower case.
inline bool is_one_of_words(std::string_view text, std::initializer_list<std::string_view> words) {
  const auto lower = [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + ('a' - 'A')) : letter;
  };
  return std::ranges::any_of(
      words, [&](std::string_view word) { return std::ranges::equal(text, word, {}, lower); });
}

/// The words that pandas takes for a missing value.
inline bool is_missing(std::string_view text) {
  return is_one_of_words(text, {"", "na", "nan", "<na>", "n/a", "null", "none", "#n/a", "#na",
                                "#n/a n/a", "-nan", "1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan"});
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
    while (count < rest_.size() && is_digit(rest_[count])) ++count;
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

inline bool is_number(std::string_view text) {
  return NumberSpeller::spell(text, '.') || NumberSpeller::spell(text, ',');
}

/// Reads a number as C spells it. One that is too small for a float becomes 0.
template <class T>
bool parse_spelled(std::string_view text, T& value) {
  Compute<T> number{};
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = number_from_chars(std::to_address(text.begin()), end, number);
  if (stop != end || error == std::errc::invalid_argument) return false;
  if (error != std::errc{}) {
    const bool is_negative = take_prefix(text, "-");
    if (std::is_integral_v<T> || is_huge(text, false)) return false;
    if constexpr (!std::is_integral_v<T>) number = is_negative ? -number : number;
  }
  value = static_cast<T>(number);
  if constexpr (is_half<T>)
    return holds_infinity(number) || !holds_infinity(static_cast<float>(value));
  return true;
}

/// For the numbers that C spells the same, but for the decimal mark.
template <class T>
bool parse_plain(std::string_view text, char mark, T& value) {
  if (text.empty() || !is_digit(text.back())) return false;
  if (mark == '.' || std::is_integral_v<T>) return parse_spelled(text, value);
  std::array<char, 32> spelled{};
  if (text.size() > spelled.size() || text.find('.') != std::string_view::npos) return false;
  std::ranges::replace_copy(text, spelled.begin(), ',', '.');
  return parse_spelled({spelled.data(), text.size()}, value);
}

/// False if it is no `T`, or too large for one. An integer may end in `.0`, but has no exponent: a
/// spreadsheet writes one when it has dropped digits.
template <class T>
bool parse_cell(std::string_view text, char mark, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    value = is_one_of_words(text, {"true", "yes", "1", "1.0"});
    return value || is_one_of_words(text, {"false", "no", "0", "0.0"});
  } else {
    if (parse_plain(text, mark, value)) return true;
    auto plain = NumberSpeller::spell(text, mark);
    if (!plain) return false;
    if constexpr (std::is_integral_v<T>) {
      const std::size_t last = plain->find_last_not_of('0');
      if (last != std::string::npos && (*plain)[last] == '.') plain->resize(last);
      const std::optional<T> number = parse_number<T>(*plain);
      value = number.value_or(0);
      return number.has_value();
    } else {
      return parse_spelled(*plain, value);
    }
  }
}

}  // namespace tfdsl::detail::csv
