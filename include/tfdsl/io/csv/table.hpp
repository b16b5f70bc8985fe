#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "tfdsl/io/csv/header.hpp"
#include "tfdsl/io/csv/numbers.hpp"

namespace tfdsl::detail::csv {

/// The cells of the wanted columns of a file, checked to line up.
class Table {
 public:
  struct Column {
    std::string name;
    bool is_numeric = false;
    std::size_t place = 0;
    std::vector<Cell> cells = {};
    char mark = '.';
  };

  Table(const io::Source& source, std::vector<Column> wanted, const io::CsvOptions& options)
      : document_(source, checked(options)),
        columns_(std::move(wanted)),
        keep_spaces_(options.keep_spaces) {
    std::vector<std::string> names;
    for (const Column& column : columns_) names.push_back(column.name);
    Header header = options.names.empty() ? find_header(document_, names, options)
                                          : given_header(document_, options);
    place_columns(header);
    read_rows(header);
    if (!options.decimal_mark) find_marks(header.rows.delimiter());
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
        const auto value = fallback && is_missing(text) ? std::optional<T>(*fallback)
                                                        : parse_cell<T>(text, column.mark);
        if (!value) refuse_cell(column, cell, data_type<T>);
        to[row * stride] = *value;
      }
    }
  }

 private:
  static const io::CsvOptions& checked(const io::CsvOptions& options) {
    if (const char mark = options.decimal_mark.value_or('.'); mark != '.' && mark != ',') {
      fail<ValueError>("load_csv: the decimal mark must be '.' or ',', not {:?}", mark);
    }
    if (const char delimiter = options.delimiter.value_or(',');
        delimiter == '"' || delimiter == '\n' || delimiter == '\r') {
      fail<ValueError>("load_csv: {:?} cannot be the delimiter", delimiter);
    }
    return options;
  }

  static void list(std::string& names, std::string_view name) {
    if (names.size() < 1000)
      names += fmt::format("{}{:?}", names.empty() ? "" : ", ", excerpt(name));
  }

  void place_columns(const Header& header) {
    const std::string where = header.rows.cells.empty()
                                  ? ".names"
                                  : fmt::format("line {}", document_.line_of(header.rows.start()));
    const auto keys = header.keys();
    std::string missing;
    for (Column& column : columns_) {
      const auto places = header.places_of(column.name, keys);
      if (places.size() > 1) {
        document_.refuse(fmt::format("{}, column {}: {:?} is also the name of column {}", where,
                                     places[1] + 1, column.name, places[0] + 1));
      }
      if (places.empty())
        list(missing, column.name);
      else
        column.place = places[0];
    }
    if (missing.empty()) return;
    std::string present;
    for (const std::string& name : header.names) list(present, name);
    document_.refuse(fmt::format("it has no column {}; {} has {}", missing, where, present));
  }

  /// All rows have as many cells as the first. That may differ from the header by empty ones.
  void read_rows(Header& header) {
    std::size_t named = header.names.size();
    while (named > 0 && header.names[named - 1].empty()) --named;
    for (const Column& column : columns_) named = std::max(named, column.place + 1);
    std::size_t width = 0;
    for (Rows& rows = header.rows; rows.next(); ++row_count_) {
      document_.check(rows);
      const auto& cells = rows.cells;
      if (row_count_ == 0) width = cells.size() >= named ? cells.size() : header.names.size();
      const auto unnamed =
          cells.begin() + static_cast<std::ptrdiff_t>(std::min(named, cells.size()));
      if (cells.size() != width ||
          !std::all_of(unnamed, cells.end(), std::mem_fn(&Cell::is_blank))) {
        const std::size_t wanted = cells.size() == width ? named : width;
        const std::size_t place = std::min(cells.size(), wanted);
        document_.refuse(
            cells[std::min(place, cells.size() - 1)], place,
            fmt::format(
                "the row has {} cells, not {}{}", cells.size(), wanted,
                cells.size() > wanted ? "; a cell that holds the delimiter must be quoted" : ""));
      }
      const auto is_name = [](const Cell& cell, const std::string& name) {
        return stripped(cell.raw) == name;
      };
      if (named > 1 && std::equal(cells.begin(), unnamed, header.names.begin(), is_name)) {
        document_.refuse(cells[0], 0, "the row repeats the names of the columns");
      }
      for (Column& column : columns_) column.cells.push_back(cells[column.place]);
    }
  }

  /// The first cell of a column that is a number only with a point, only with a comma, and with
  /// either, as `1,234` is.
  struct Evidence {
    const Cell* point = nullptr;
    const Cell* comma = nullptr;
    const Cell* either = nullptr;
    const Cell* either_with_comma = nullptr;
  };

  [[nodiscard]] Evidence evidence_in(const Column& column) const {
    Evidence found;
    for (const Cell& cell : column.cells) {
      const std::string_view text = stripped(cell.raw);
      if (text.find_first_of(".,") == std::string_view::npos) continue;
      const bool takes_point = NumberSpeller::spell(text, '.').has_value();
      const bool takes_comma = NumberSpeller::spell(text, ',').has_value();
      const auto note = [&](const Cell*& first, bool holds) {
        first = first == nullptr && holds ? &cell : first;
      };
      note(found.point, takes_point && !takes_comma);
      note(found.comma, takes_comma && !takes_point);
      note(found.either, takes_point && takes_comma);
      note(found.either_with_comma,
           takes_point && takes_comma && text.find(',') != std::string_view::npos);
      if (found.point == nullptr || found.comma == nullptr) continue;
      const Cell& other = &cell == found.point ? *found.comma : *found.point;
      document_.refuse(
          cell, column.place,
          fmt::format("{:?} has another decimal mark than {:?} on line {}", excerpt(text),
                      excerpt(stripped(other.raw)), document_.line_of(other.raw.data())));
    }
    return found;
  }

  /// A column's own numbers decide, and then the other columns'. Between commas, a point is
  /// decimal.
  void find_marks(char delimiter) {
    std::vector<Evidence> all;
    for (const Column& column : columns_)
      all.push_back(column.is_numeric ? evidence_in(column) : Evidence());
    const bool has_point =
        std::ranges::any_of(all, [](const Evidence& own) { return own.point != nullptr; });
    const bool has_comma =
        std::ranges::any_of(all, [](const Evidence& own) { return own.comma != nullptr; });
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Evidence& own = all[i];
      if (own.comma != nullptr) columns_[i].mark = ',';
      if (own.point != nullptr || own.comma != nullptr || own.either == nullptr) continue;
      const bool suggests_point = has_point || ((delimiter == ',' || delimiter == no_delimiter) &&
                                                own.either_with_comma == nullptr);
      if (has_comma) columns_[i].mark = ',';
      if (suggests_point != has_comma) continue;
      const Cell& cell = own.either_with_comma != nullptr ? *own.either_with_comma : *own.either;
      document_.refuse(
          cell, columns_[i].place,
          fmt::format("{:?} could have a decimal mark or a thousands separator; give .decimal_mark",
                      stripped(cell.raw)));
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
