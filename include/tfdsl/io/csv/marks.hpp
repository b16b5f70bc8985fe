#pragma once

// Whether a column's decimal mark is a point or a comma. Until one of its numbers proves that, it
// is read on a guess, and if the guess was wrong the file is read again.

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tfdsl/io/csv/document.hpp"
#include "tfdsl/io/csv/numbers.hpp"

namespace tfdsl::detail::csv {

inline bool is_mark(char letter) { return letter == '.' || letter == ','; }

inline char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

/// A cell that an error may show, when the window has moved on. Line 0 stands for none.
struct Witness {
  std::string text;
  std::size_t line = 0;
};

struct Column {
  enum class Kind { text, boolean, integer, real };

  std::string name;
  Kind kind = Kind::text;
  std::size_t place = 0;

  char mark = '.';
  bool is_settled = false;
  /// Whether some number that has been read needs to be read again.
  bool is_misread = false;
  /// The first number that only one mark fits.
  Witness proof = {};
  /// The first number that either mark fits, as `1,234`, and the separators of all such.
  Witness doubtful = {};
  std::string separators = {};

  /// Whether `weigh` would learn nothing from `text`, which was read under the present `mark`.
  [[nodiscard]] bool has_nothing_to_learn_from(const Decimal& decimal,
                                               std::string_view text) const {
    return is_settled || !decimal.places ||
           (doubtful.line != 0 && *decimal.places == 3 && text[text.size() - 4] == mark &&
            decimal.whole.size() <= 3 && decimal.whole[0] != '0');
  }

  /// Learns from a cell, before that is read. Returns whether `mark` is only a guess for it.
  bool weigh(std::string_view text, std::size_t line) {
    // NOLINTNEXTLINE(readability-qualified-auto): it is a pointer only in some libraries
    const auto separator = std::ranges::find_if(text, is_mark);
    if (separator == text.end()) return false;
    if (could_set_off_thousands({text.begin(), separator}, {separator + 1, text.end()})) {
      if (doubtful.line == 0) {
        doubtful = {std::string(text), line};
        mark = kind == Kind::real ? *separator : other_mark(*separator);
      }
      if (separators.find(*separator) == std::string::npos) separators += *separator;
      return true;
    }
    // A number with an exponent has no thousands set off, so its first separator is tried first.
    for (const char each : {*separator, other_mark(*separator)}) {
      if (is_settled || !NumberSpeller::spell(text, each)) continue;
      is_misread = is_misread || (doubtful.line != 0 && each != mark);
      proof = {excerpt(text), line};
      mark = each;
      is_settled = true;
    }
    return false;
  }

 private:
  static bool could_set_off_thousands(std::string_view before, std::string_view after) {
    if (after.size() != 3 || !std::ranges::all_of(after, is_digit)) return false;
    if (!take_prefix(before, "-") && !take_prefix(before, "+")) take_prefix(before, "\u2212");
    return !before.empty() && before.size() <= 3 && before[0] != '0' &&
           std::ranges::all_of(before, is_digit);
  }
};

/// At the end of the file. Only a column's own numbers can show that a separator sets off
/// thousands. In a column of reals it is decimal if the other columns have no other mark, and they
/// or the delimiter suggest this one.
inline void settle_marks(const Document& document, std::span<Column* const> columns,
                         char delimiter) {
  const auto is_proven = [&](char mark) {
    return std::ranges::any_of(
        columns, [&](const Column* each) { return each->proof.line != 0 && each->mark == mark; });
  };
  const bool has_comma = is_proven(',');
  const bool has_point =
      is_proven('.') || (!has_comma && (delimiter == ',' || delimiter == no_delimiter));
  const std::string usual = std::string(has_point ? "." : "") + (has_comma ? "," : "");
  for (Column* column : columns) {
    if (std::exchange(column->is_settled, true) || column->doubtful.line == 0) continue;
    if (column->kind == Column::Kind::real && usual.size() == 1 && column->separators == usual)
      continue;
    document.refuse(
        column->doubtful.line, column->place,
        fmt::format("{:?} could have a decimal mark or a thousands separator; give .decimal_mark",
                    column->doubtful.text));
  }
}

}  // namespace tfdsl::detail::csv
