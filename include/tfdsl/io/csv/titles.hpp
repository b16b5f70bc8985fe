#pragma once

// A row that has the wanted names, but is not the first, is either a header under titles or a row
// of data under another header. It is the latter if some line above it has the shape of a row.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "tfdsl/io/csv/marks.hpp"

namespace tfdsl::detail::csv {

class Titles {
 public:
  Titles(const Rows& header, std::span<Column* const> wanted, std::string_view delimiters,
         bool has_quotes)
      : header_(header),
        delimiters_(delimiters),
        has_quotes_(has_quotes),
        is_last_(!Rows(header).next()),
        heads_numbers_(std::ranges::any_of(wanted, [](const Column* column) {
          return column->kind != Column::Kind::text && !is_number(column->name) &&
                 !is_missing(column->name);
        })) {}

  /// The first of `rows` above the header that is no title, cut in the way that shows it.
  [[nodiscard]] std::optional<Rows> first_table_row(Rows rows) const {
    bool follows_gap = false;
    for (Rows each = rows; each.next(true) && each.line() < header_.line();)
      follows_gap = each.is_blank();
    while (rows.next() && rows.line() < header_.line()) {
      for (const char delimiter : delimiters_) {
        Rows row = cut(rows, delimiter);
        const Rows header = cut(header_, delimiter);
        const bool is_in_use = delimiter == header_.delimiter() || row.cells.size() > 1;
        if (is_in_use && lines_up(row, header) && !is_padded(row, header, follows_gap) &&
            !is_prose(row, header) && !names_groups(row, header)) {
          return row;
        }
      }
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] Rows cut(const Rows& row, char delimiter) const {
    const Rows quoted = row.recut({delimiter, has_quotes_});
    return quoted.flaw == nullptr ? quoted : row.recut({delimiter, false});
  }

  /// R writes a header with no cell above the numbers of the rows, which start at 1.
  [[nodiscard]] bool lines_up(const Rows& row, const Rows& header) const {
    const std::size_t width = row.cells.size();
    const std::string_view first = header.cells[0].trimmed();
    return width == header.cells.size() || row.filled() == header.filled() ||
           (width + 1 == header.cells.size() && is_number(first) && first != "0") ||
           (width > 1 && is_last_);
  }

  /// A spreadsheet fills each line up with empty cells.
  static bool is_padded(const Rows& row, const Rows& header, bool follows_gap) {
    return row.filled() < std::min(row.cells.size(), header.filled()) &&
           (row.filled() == 1 || follows_gap);
  }

  /// Words with a space after each comma, above columns of numbers that have none.
  [[nodiscard]] bool is_prose(const Rows& row, const Rows& header) const {
    const auto is_spaced = [](const Rows& each) {
      return std::ranges::all_of(std::span(each.cells).subspan(1),
                                 [](const Cell& cell) { return cell.raw.starts_with(' '); });
    };
    const std::string_view first = row.cells[0].trimmed();
    return heads_numbers_ && !is_last_ && !is_number(first) && !is_missing(first) &&
           is_spaced(row) && (header.cells.size() == 1 || !is_spaced(header));
  }

  /// A few words that each span several columns, above columns of numbers.
  [[nodiscard]] bool names_groups(const Rows& row, const Rows& header) const {
    const auto blanks = [](const Rows& each) {
      return std::ranges::count_if(each.cells, &Cell::is_blank);
    };
    return heads_numbers_ && !is_last_ && row.next_line() == header.line() &&
           blanks(row) > blanks(header) && row.cells.size() == header.cells.size() &&
           std::ranges::none_of(row.cells, is_number, &Cell::trimmed);
  }

  const Rows& header_;
  std::string_view delimiters_;
  bool has_quotes_;
  bool is_last_;
  bool heads_numbers_;
};

}  // namespace tfdsl::detail::csv
