#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "tfdsl/io/csv/names.hpp"

namespace tfdsl::detail::csv {

/// Checks rows against the header. All have as many cells as the first, which may differ from the
/// header by empty ones.
class RowShape {
 public:
  RowShape(const Header& header, std::span<Column* const> columns)
      : names_(header.names), named_(names_.size()) {
    while (named_ > 0 && names_[named_ - 1].empty()) --named_;
    for (const Column* column : columns) named_ = std::max(named_, column->place + 1);
    // Under the names 0, 1, 2 that pandas gives, a row of the same numbers is data.
    has_words_ = std::ranges::any_of(
        names_, [](const std::string& name) { return !name.empty() && !is_number(name); });
  }

  /// The number of cells up to the last that has a name.
  [[nodiscard]] std::size_t named() const { return named_; }

  [[nodiscard]] bool fits(const Rows& row) const {
    return row.flaw == nullptr && row.cells.size() == width_ &&
           (width_ == named_ || row.filled() <= named_) && !repeats_names(row);
  }

  /// The first row sets the width.
  void check(const Document& document, const Rows& row) {
    document.check(row);
    const std::span<const Cell> cells = row.cells;
    if (width_ == 0) width_ = cells.size() >= named_ ? cells.size() : names_.size();
    if (cells.size() != width_) {
      document.refuse(cells[std::min(width_, cells.size() - 1)].line,
                      std::min(width_, cells.size()),
                      fmt::format("the row has {} cells, not {}", cells.size(), width_));
    }
    for (std::size_t i = named_; i < width_; ++i) {
      if (cells[i].is_blank()) continue;
      document.refuse(cells[i].line, i,
                      "the column has no name; a cell that holds the delimiter must be quoted");
    }
    if (repeats_names(row)) {
      document.refuse(row.line(), 0, "the row repeats the names of the columns");
    }
  }

  /// Whether a row of several lines could be several rows, which two stray quotes have joined. Text
  /// is full of commas, but seldom holds a tab or begins with a delimiter.
  [[nodiscard]] bool could_be_several(const Rows& row) const {
    const char delimiter = row.delimiter();
    const auto is_odd = [&](const Cell& cell) {
      return delimiter == '\t' ? cell.raw.find('\t') != std::string_view::npos
                               : cell.raw.starts_with(delimiter);
    };
    if (row.next_line() == row.line() + 1 || std::ranges::none_of(row.cells, is_odd)) return false;
    Rows line = row.recut({delimiter, false});
    while (line.cells.size() == width_ && line.next_line() < row.next_line() && line.next(true)) {
    }
    return line.cells.size() == width_;
  }

 private:
  [[nodiscard]] bool repeats_names(const Rows& row) const {
    return named_ > 1 && has_words_ &&
           std::ranges::equal(names_.first(named_), std::span(row.cells).first(named_), {}, {},
                              &Cell::trimmed);
  }

  std::span<const std::string> names_;
  std::size_t named_;
  std::size_t width_ = 0;
  bool has_words_ = false;
};

}  // namespace tfdsl::detail::csv
