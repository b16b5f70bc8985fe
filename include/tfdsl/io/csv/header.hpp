#pragma once

// The header is the first line, if that has all the wanted names under one of the usual delimiters.
// Otherwise it is the row that has them, provided that only titles stand above it.

#include <algorithm>
#include <cstddef>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/io/csv/names.hpp"
#include "tfdsl/io/csv/titles.hpp"

namespace tfdsl::detail::csv {

inline constexpr int max_rows_above_header = 100;

class HeaderFinder {
 public:
  HeaderFinder(Document& document, const io::CsvOptions& options)
      : document_(document), options_(options) {
    const std::string_view text = document.window();
    const bool has_hint = text.starts_with("sep=") && text.find_first_of("\r\n") == 5;
    if (has_hint) delimiters_ = text.substr(4, 1);
    if (options.delimiter) delimiters_ = *options.delimiter;
    Rows lines(text, 1, {no_delimiter, false});
    const int first_line = options.first_line.value_or(has_hint ? 2 : 1);
    while (std::cmp_less(lines.next_line(), first_line) && document.next(lines)) {
    }
    if (lines.rest().empty()) document.refill(lines);
    if (std::cmp_less(lines.next_line(), first_line) && lines.next_line() > 1) {
      document.refuse(fmt::format("it ends on line {}, before .first_line", lines.line()));
    }
    offset_ = document.window().size() - lines.rest().size();
    line_ = lines.next_line();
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
  Header find(std::span<Column* const> wanted) {
    for (const Column* column : wanted) keys_.insert(folder_.folded(column->name));
    std::vector<Candidate> all = candidates(0);
    const bool is_first = has_match(all);
    while (!has_match(all)) {
      all = candidates(options_.first_line || wanted.empty() ? 0 : max_rows_above_header);
      const bool has_seen_enough =
          !all.empty() && std::cmp_greater(count_line_ends(document_.window().substr(offset_)),
                                           2 * max_rows_above_header);
      if (has_match(all) || has_seen_enough || !document_.extend()) break;
    }
    if (all.empty()) {
      if (Rows first = rows(delimiters_[0]); first.next()) document_.check(first);
      document_.refuse("it is empty");
    }
    const Candidate& best = *std::ranges::max_element(all, {}, &Candidate::merit);
    if (!is_first) check_titles(best, wanted);
    for (const Candidate& other : all) {
      if (&other == &best || other.found < keys_.size()) continue;
      if (other.row.line() == best.row.line()) {
        check_one_delimiter(best.row, other.row);
      } else if (!is_first) {
        check_no_rival(best.row, other.row);
      }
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
    return {document_.window().substr(offset_), line_, {delimiter, options_.has_quotes}};
  }

  [[nodiscard]] bool has_match(const std::vector<Candidate>& all) const {
    return std::ranges::count(all, keys_.size(), &Candidate::found) > 0;
  }

  /// For each delimiter, the first two rows with the most names.
  std::vector<Candidate> candidates(int most_above) {
    std::vector<Candidate> all;
    for (const char delimiter : delimiters_) {
      std::vector<Candidate> own;
      Rows row = rows(delimiter);
      for (int above = 0; above <= most_above && row.next(); ++above) {
        if (row.flaw != nullptr) continue;
        std::set<std::wstring> found;
        for (const Cell& cell : row.cells) {
          if (auto key = folder_.folded(cell.text()); keys_.contains(key))
            found.insert(std::move(key));
        }
        if (!own.empty() && found.size() < own[0].found) continue;
        if (!own.empty() && found.size() > own[0].found) own.clear();
        if (own.size() < 2) own.push_back({row, found.size()});
      }
      all.insert(all.end(), own.begin(), own.end());
    }
    return all;
  }

  void check_titles(const Candidate& best, std::span<Column* const> wanted) const {
    const auto above = Titles(best.row, wanted, delimiters_, options_.has_quotes)
                           .first_table_row(rows(best.row.delimiter()));
    if (!above) return;
    const std::string hint =
        fmt::format("; if line {} is the header, give .first_line", best.row.line());
    place_columns(document_, {*above}, wanted, best.found == keys_.size() ? hint : "");
    document_.refuse(above->line(), 0, "the line could be the header or a row" + hint);
  }

  /// A later row of the header's own width is data, whatever words it holds.
  void check_no_rival(const Rows& best, const Rows& other) const {
    if (other.line() > best.line() &&
        other.recut({best.delimiter(), options_.has_quotes}).cells.size() == best.cells.size()) {
      return;
    }
    document_.refuse(
        std::max(best.line(), other.line()), 0,
        fmt::format(
            "the row repeats the names on line {}; if only one is the header, give .first_line",
            std::min(best.line(), other.line())));
  }

  void check_one_delimiter(const Rows& best, const Rows& other) const {
    if (other.cells.size() == best.cells.size() && best.cells.size() > 1) {
      document_.refuse(best.line(), 0,
                       "the header can be cut at several delimiters; give .delimiter");
    }
  }

  Document& document_;
  const io::CsvOptions& options_;
  std::string delimiters_ = ",;\t|";
  /// Where the search begins: in the window, and in the file.
  std::size_t offset_ = 0;
  std::size_t line_ = 1;
  NameFolder folder_;
  std::set<std::wstring> keys_;
};

}  // namespace tfdsl::detail::csv
