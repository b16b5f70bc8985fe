#pragma once

// Reads the rows under the header, checks that they line up, and hands them to the wanted columns.

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tfdsl/io/csv/header.hpp"
#include "tfdsl/io/csv/pieces.hpp"

namespace tfdsl::detail::csv {

class Table {
 public:
  Table(const io::Source& source, const io::CsvOptions& options, std::vector<ColumnGroup*> groups)
      : options_(checked(options)), document_(source, options_), groups_(std::move(groups)) {
    for (ColumnGroup* group : groups_) {
      for (Column& column : group->columns) columns_.push_back(&column);
    }
    const auto takes_blanks = [](const ColumnGroup* group) {
      return group->has_default() || group->columns.empty() ||
             group->columns[0].kind == Column::Kind::text;
    };
    expects_blanks_ = std::ranges::any_of(groups_, &ColumnGroup::has_default) &&
                      std::ranges::all_of(groups_, takes_blanks);
  }

  /// Fills the groups, and returns the number of rows.
  std::size_t read() {
    for (read_rows(); const Column* misread = first_misread(); read_rows()) {
      if (document_.rewind()) continue;
      document_.refuse(
          misread->doubtful.line, misread->place,
          fmt::format("what {:?} means shows only on line {}, and a pipe cannot be read "
                      "twice; give .decimal_mark",
                      misread->doubtful.text, misread->proof.line));
    }
    if (found_.passed.count > 0) {
      document_.warn(found_.passed.line,
                     fmt::format("a row of empty cells is passed over ({} in all); give "
                                 ".keep_blank_rows or .skip_blank_rows",
                                 found_.passed.count));
    }
    if (found_.joined_line != 0) {
      document_.warn(
          found_.joined_line,
          "quotes join lines that each look like a row; if they are, turn off .has_quotes");
    }
    return found_.rows;
  }

 private:
  /// Rows of empty cells, and the line of the first.
  struct Blanks {
    std::size_t count = 0;
    std::size_t line = 0;

    void add(const Blanks& more) {
      if (count == 0) line = more.line;
      count += more.count;
    }
  };

  struct Findings {
    std::size_t rows = 0;
    /// Those since the last row with values.
    Blanks waiting;
    Blanks passed;
    std::size_t joined_line = 0;
    bool is_overturned = false;
  };

  static io::CsvOptions checked(io::CsvOptions options) {
    if (options.first_line.value_or(1) < 1) fail<ValueError>("load_csv: lines are counted from 1");
    if (const char mark = options.decimal_mark.value_or('.'); mark != '.' && mark != ',') {
      fail<ValueError>("load_csv: the decimal mark must be '.' or ',', not {:?}", mark);
    }
    if (const char delimiter = options.delimiter.value_or(',');
        delimiter == '"' || delimiter == '\n' || delimiter == '\r') {
      fail<ValueError>("load_csv: {:?} cannot be the delimiter", delimiter);
    }
    if (options.keep_blank_rows && options.skip_blank_rows) {
      fail<ValueError>("load_csv: give .keep_blank_rows or .skip_blank_rows, not both");
    }
    return options;
  }

  [[nodiscard]] const Column* first_misread() const {
    const auto found = std::ranges::find_if(
        columns_, [](const Column* column) { return column->is_misread && column->is_settled; });
    return found != columns_.end() ? *found : nullptr;
  }

  /// Stops at a wrong guess of a decimal mark, as long as starting again costs little.
  void read_rows() {
    found_ = {};
    for (Column* column : columns_) column->is_misread = false;
    HeaderFinder finder(document_, options_);
    Header header = options_.names.empty() ? finder.find(columns_) : finder.given();
    place_columns(document_, header, columns_);
    RowShape shape(header, columns_);
    const std::vector<Cell> blank_row(shape.named());
    Rows& row = header.rows;
    std::size_t tried_window = 0;
    while (document_.next(row)) {
      if (is_held_back(row, shape)) continue;
      shape.check(document_, row);
      if (found_.joined_line == 0 && shape.could_be_several(row)) found_.joined_line = row.line();
      const Blanks before = std::exchange(found_.waiting, {});
      if (!expects_blanks_) found_.passed.add(before);
      for (std::size_t i = 0; expects_blanks_ && i < before.count; ++i) add_row(blank_row);
      add_row(row.cells);
      if (found_.is_overturned && !document_.has_moved()) return;
      // Once in each window, so that a file with few plain rows wastes little.
      if (std::exchange(tried_window, document_.first_line()) != document_.first_line()) {
        found_.rows += read_plain_rows(row, found_.rows, shape, groups_);
      }
    }
    // Empty lines at the end of a file are no rows, even of one column.
    if (shape.named() > 1) found_.passed.add(found_.waiting);
    settle_marks(document_, columns_, row.delimiter());
  }

  /// What a row of empty cells is depends on whether values follow it.
  bool is_held_back(const Rows& row, const RowShape& shape) {
    // Among several columns, an empty line is never a row.
    if (row.cells.size() == 1 && shape.named() > 1 && row.cells[0].is_blank() &&
        row.flaw == nullptr) {
      return true;
    }
    if (options_.keep_blank_rows || !row.is_blank()) return false;
    if (!options_.skip_blank_rows) found_.waiting.add({1, row.line()});
    return true;
  }

  void add_row(std::span<const Cell> cells) {
    for (ColumnGroup* group : groups_)
      found_.is_overturned |= group->set_row(document_, found_.rows, cells);
    ++found_.rows;
  }

  io::CsvOptions options_;
  Document document_;
  std::vector<ColumnGroup*> groups_;
  std::vector<Column*> columns_;
  /// Whether the caller's defaults make a row of empty cells a row of missing values.
  bool expects_blanks_ = false;
  Findings found_;
};

}  // namespace tfdsl::detail::csv
