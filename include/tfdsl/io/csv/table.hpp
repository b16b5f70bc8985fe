#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "tfdsl/io/csv/header.hpp"
#include "tfdsl/io/csv/marks.hpp"

namespace tfdsl::detail::csv {

/// The cells of the wanted columns of a file, checked to line up.
class Table {
 public:
  Table(const io::Source& source, std::vector<Column> wanted, const io::CsvOptions& options)
      : document_(source, options), columns_(std::move(wanted)), keep_spaces_(options.keep_spaces) {
    check(options);
    std::vector<std::string> names(columns_.size());
    std::ranges::transform(columns_, names.begin(), &Column::name);
    const HeaderFinder finder(document_, options);
    Header header = options.names.empty() ? finder.find(names) : finder.given();
    place_columns(header);
    read_rows(header, options.keep_blank_rows);
    if (!options.decimal_mark) find_marks(document_, columns_, header.rows.delimiter());
    for (Column& column : columns_) column.mark = options.decimal_mark.value_or(column.mark);
  }

  [[nodiscard]] std::size_t row_count() const { return row_count_; }

  /// Writes every `stride`th element of `to`.
  template <class T, class Fallback>
  void convert(std::size_t position, const std::optional<Fallback>& fallback, T* to,
               std::size_t stride) const {
    const Column& column = columns_[position];
    for (std::size_t row = 0; row < row_count_; ++row) {
      const Cell& cell = column.cells[row];
      const std::string_view text = stripped(cell.raw);
      if constexpr (std::is_same_v<T, std::string>) {
        to[row * stride] = fallback && text.empty() ? *fallback : cell.text(keep_spaces_);
      } else {
        std::optional<T> value = fallback;
        if (!value || !is_missing(text)) value = parse_cell<T>(text, column.mark);
        if (!value) refuse_cell(column, cell, data_type<T>);
        to[row * stride] = *value;
      }
    }
  }

 private:
  static void check(const io::CsvOptions& options) {
    if (options.first_line.value_or(1) < 1) fail<ValueError>("load_csv: lines are counted from 1");
    if (const char mark = options.decimal_mark.value_or('.'); mark != '.' && mark != ',') {
      fail<ValueError>("load_csv: the decimal mark must be '.' or ',', not {:?}", mark);
    }
    if (const char delimiter = options.delimiter.value_or(',');
        delimiter == '"' || delimiter == '\n' || delimiter == '\r') {
      fail<ValueError>("load_csv: {:?} cannot be the delimiter", delimiter);
    }
  }

  static void list(std::string& names, std::string_view name) {
    if (names.size() < 1000) {
      names += fmt::format("{}{:?}", names.empty() ? "" : ", ", excerpt(name));
    }
  }

  void place_columns(const Header& header) {
    const std::string where = header.rows.cells.empty()
                                  ? ".names"
                                  : fmt::format("line {}", document_.line_of(header.rows.start()));
    const NameIndex index(header.names);
    std::string missing;
    for (Column& column : columns_) {
      const auto places = index.places_of(column.name);
      if (places.size() > 1) {
        document_.refuse(fmt::format("{}, column {}: {:?} is also the name of column {}", where,
                                     places[1] + 1, column.name, places[0] + 1));
      }
      if (places.empty()) {
        list(missing, column.name);
      } else {
        column.place = places[0];
      }
    }
    if (missing.empty()) return;
    std::string present;
    for (const std::string& name : header.names) list(present, name);
    document_.refuse(fmt::format("it has no column {}; {} has {}", missing, where, present));
  }

  /// All rows have as many cells as the first. That may differ from the header by empty ones.
  void read_rows(Header& header, bool keep_blank_rows) {
    std::size_t named = header.names.size();
    while (named > 0 && header.names[named - 1].empty()) --named;
    for (const Column& column : columns_) named = std::max(named, column.place + 1);
    std::size_t width = 0;
    for (Rows& row = header.rows; row.next(keep_blank_rows);) {
      document_.check(row);
      const auto& cells = row.cells;
      // Among several columns, an empty line is never a row.
      if (cells.size() == 1 && named > 1 && cells[0].is_blank()) continue;
      if (row_count_++ == 0) width = cells.size() >= named ? cells.size() : header.names.size();
      if (cells.size() != width) {
        document_.refuse(cells[std::min(width, cells.size() - 1)], std::min(width, cells.size()),
                         fmt::format("the row has {} cells, not {}", cells.size(), width));
      }
      for (std::size_t i = named; i < width; ++i) {
        if (!cells[i].is_blank()) {
          document_.refuse(
              cells[i], i,
              "the column has no name; a cell that holds the delimiter must be quoted");
        }
      }
      const auto is_name = [](const std::string& name, const Cell& cell) {
        return stripped(cell.raw) == name;
      };
      if (named > 1 && std::ranges::equal(std::span(header.names).first(named),
                                          std::span(cells).first(named), is_name)) {
        document_.refuse(cells[0], 0, "the row repeats the names of the columns");
      }
      for (Column& column : columns_) column.cells.push_back(cells[column.place]);
    }
  }

  [[noreturn]] void refuse_cell(const Column& column, const Cell& cell, DataType dtype) const {
    const std::string_view text = stripped(cell.raw);
    document_.refuse(
        cell, column.place,
        is_missing(text)
            ? fmt::format("{:?} has no value here, and no default", column.name)
            : fmt::format("{:?} in {:?} is not a valid {}", excerpt(text), column.name, dtype));
  }

  Document document_;
  std::vector<Column> columns_;
  bool keep_spaces_;
  std::size_t row_count_ = 0;
};

}  // namespace tfdsl::detail::csv
