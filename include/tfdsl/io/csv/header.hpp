#pragma once

// The header is the one row that has all the wanted names, under any of the usual delimiters.
// So whatever stands above it is passed over, and nothing is guessed from counts of commas.

#include <algorithm>
#include <bit>
#include <clocale>
#include <cstddef>
#include <cwctype>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/io/csv/document.hpp"

namespace tfdsl::detail::csv {

inline constexpr int max_rows_above_header = 100;

/// A name in UTF-8 with no regard to letter case, to the spaces around it, or to the "# " that
/// NumPy puts before a header.
inline std::u32string folded(std::string_view name) {
  static auto* const unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  take_prefix(name, "# ");
  std::u32string letters;
  for (const char each : name) {
    const auto byte = static_cast<unsigned char>(each);
    const int leading_ones = std::countl_one(byte);
    if (leading_ones != 1 || letters.empty()) letters += U'\0';
    letters.back() = letters.back() << 6U | (byte & (0x7FU >> leading_ones));
  }
  std::ranges::replace(letters, U'\u00A0', U' ');
  for (char32_t& letter : letters) {
    letter = unicode != nullptr ? towupper_l(letter, unicode) : std::towupper(letter);
  }
  letters.erase(letters.find_last_not_of(U" \t\r\n") + 1);
  return letters.erase(0, letters.find_first_not_of(U" \t\r\n"));
}

struct Header {
  /// At the header, or before the first row if the file has none.
  Rows rows;
  std::vector<std::string> names = rows.texts();
};

/// Finds columns by name.
class NameIndex {
 public:
  explicit NameIndex(const std::vector<std::string>& names) : names_(names) {
    for (std::size_t i = 0; i < names.size(); ++i) places_[folded(names[i])].push_back(i);
  }

  /// If several differ only in letter case, the exact one counts.
  [[nodiscard]] std::vector<std::size_t> places_of(const std::string& name) const {
    const auto found = places_.find(folded(name));
    if (found == places_.end()) return {};
    std::vector<std::size_t> exact = found->second;
    std::erase_if(exact, [&](std::size_t place) { return names_[place] != name; });
    return exact.empty() ? found->second : exact;
  }

 private:
  const std::vector<std::string>& names_;
  std::map<std::u32string, std::vector<std::size_t>> places_;
};

class HeaderFinder {
 public:
  HeaderFinder(const Document& document, const io::CsvOptions& options)
      : document_(document), options_(options), text_(document.text()) {
    const bool has_hint = text_.starts_with("sep=") && text_.find_first_of("\r\n") == 5;
    if (has_hint) delimiters_ = text_.substr(4, 1);
    if (options.delimiter) delimiters_ = *options.delimiter;
    Rows lines(text_, {no_delimiter, false});
    for (int line = 1; line <= options.first_line.value_or(has_hint ? 2 : 1); ++line) {
      text_ = lines.next(true) ? document.text().substr(static_cast<std::size_t>(
                                     lines.start() - document.text().data()))
                               : "";
      if (text_.empty()) break;
    }
  }

  /// For `CsvOptions::names`.
  [[nodiscard]] Header given() const {
    std::string fitting;
    for (const char delimiter : delimiters_) {
      Rows first = rows(delimiter);
      if (first.next() && first.flaw == nullptr && first.cells.size() == options_.names.size()) {
        fitting += delimiter;
      }
    }
    if (options_.names.size() == 1) fitting.clear();
    if (fitting.size() > 1) {
      document_.refuse(fmt::format(
          "any of {:?} could be the delimiter of its first row; give .delimiter", fitting));
    }
    return {rows((fitting + delimiters_)[0]), options_.names};
  }

  /// The row that has all the names, or else the one that comes nearest. With no names, the first.
  [[nodiscard]] Header find(const std::vector<std::string>& wanted) const {
    std::set<std::u32string> keys;
    for (const std::string& name : wanted) keys.insert(folded(name));
    const std::vector<Candidate> all =
        candidates(keys, options_.first_line || wanted.empty() ? 0 : max_rows_above_header);
    if (all.empty()) {
      if (Rows first = rows(delimiters_[0]); first.next()) document_.check(first);
      document_.refuse("it is empty");
    }
    const Candidate& best = *std::ranges::max_element(all, {}, &Candidate::merit);
    for (const Candidate& other : all) {
      if (&other != &best && other.found == keys.size()) check_no_rival(best.row, other.row);
    }
    Header header{best.row};
    if (header.names.size() == 1 && delimiters_.size() > 1) header.rows.use_no_delimiter();
    return header;
  }

 private:
  struct Candidate {
    Rows row;
    /// How many of the wanted names it has.
    std::size_t found;

    [[nodiscard]] std::pair<std::size_t, std::size_t> merit() const {
      return {found, row.cells.size()};
    }
  };

  [[nodiscard]] Rows rows(char delimiter) const {
    return {text_, {delimiter, options_.has_quotes}};
  }

  /// For each delimiter, the first two rows with the most names.
  [[nodiscard]] std::vector<Candidate> candidates(const std::set<std::u32string>& keys,
                                                  int most_above) const {
    std::vector<Candidate> all;
    for (const char delimiter : delimiters_) {
      std::vector<Candidate> own;
      Rows row = rows(delimiter);
      for (int above = 0; above <= most_above && row.next(); ++above) {
        std::set<std::u32string> found;
        for (const Cell& cell : row.cells) {
          if (auto key = folded(cell.text()); keys.contains(key)) found.insert(std::move(key));
        }
        if (row.flaw != nullptr || (!own.empty() && found.size() < own[0].found)) continue;
        if (!own.empty() && found.size() > own[0].found) own.clear();
        if (own.size() < 2) own.push_back({row, found.size()});
      }
      all.insert(all.end(), own.begin(), own.end());
    }
    return all;
  }

  void check_no_rival(const Rows& best, const Rows& other) const {
    if (other.start() != best.start()) {
      const auto [first, second] =
          std::minmax({document_.line_of(best.start()), document_.line_of(other.start())});
      document_.refuse(
          fmt::format("line {}, column 1: the row repeats the names on line {}; if only one is the "
                      "header, give .first_line",
                      second, first));
    }
    if (other.cells.size() == best.cells.size() && best.cells.size() > 1) {
      document_.refuse(best.cells[0], 0,
                       "the header can be cut at several delimiters; give .delimiter");
    }
  }

  const Document& document_;
  const io::CsvOptions& options_;
  std::string_view text_;
  std::string delimiters_ = ",;\t|";
};

}  // namespace tfdsl::detail::csv
