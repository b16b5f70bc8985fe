#pragma once

// Converts the cells of each row, as it is read, into the elements of a tensor.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfdsl/io/csv/marks.hpp"
#include "tfdsl/io/csv/pages.hpp"

namespace tfdsl::detail::csv {

/// The columns that make up one tensor.
class ColumnGroup {
 public:
  ColumnGroup() = default;
  ColumnGroup(const ColumnGroup&) = delete;
  ColumnGroup& operator=(const ColumnGroup&) = delete;
  virtual ~ColumnGroup() = default;

  std::vector<Column> columns;

  [[nodiscard]] virtual bool has_default() const = 0;
  virtual void resize(std::size_t rows) = 0;
  /// For any thread. False if a cell is bad, or has something to tell about its decimal mark.
  [[nodiscard]] virtual bool try_row(std::size_t row, std::span<const Cell> cells) = 0;
  /// Makes it the last row. Returns whether it has shown that an earlier one was misread.
  virtual bool set_row(const Document& document, std::size_t row, std::span<const Cell> cells) = 0;
  /// Gives up its elements, as [rows, columns].
  virtual Array take(std::size_t rows) = 0;
};

[[noreturn]] inline void refuse_cell(const Document& document, const Column& column,
                                     const Cell& cell, DataType dtype) {
  const std::string_view text = cell.trimmed();
  if (is_missing(text)) {
    document.refuse(cell.line, column.place,
                    fmt::format("{:?} has no value here, and no default", column.name));
  }
  if (column.proof.line != 0 && is_number(text) && !NumberSpeller::spell(text, column.mark)) {
    document.refuse(cell.line, column.place,
                    fmt::format("{:?} has another decimal mark than {:?} on line {}", excerpt(text),
                                column.proof.text, column.proof.line));
  }
  document.refuse(cell.line, column.place,
                  fmt::format("{:?} in {:?} is not a valid {}", excerpt(text), column.name, dtype));
}

template <class T>
class Values final : public ColumnGroup {
 public:
  Values(std::span<const std::string> names, std::optional<T> fallback,
         const io::CsvOptions& options)
      : fallback_(std::move(fallback)), keep_spaces_(options.keep_spaces) {
    using enum Column::Kind;
    constexpr auto number = OneOf<T, FloatTypes> ? real : integer;
    constexpr auto other = std::is_same_v<T, bool> ? boolean : text;
    for (const std::string& name : names) {
      columns.push_back({.name = name,
                         .kind = OneOf<T, RealTypes> ? number : other,
                         .mark = options.decimal_mark.value_or('.'),
                         .is_settled = !OneOf<T, RealTypes> || options.decimal_mark.has_value()});
    }
  }

  [[nodiscard]] bool has_default() const override { return fallback_.has_value(); }

  void resize(std::size_t rows) override { elements_.resize(rows * columns.size()); }

  bool try_row(std::size_t row, std::span<const Cell> cells) override {
    for (T* to = elements_.data() + row * columns.size(); const Column& column : columns) {
      if (!try_cell(column, cells[column.place], *to++)) return false;
    }
    return true;
  }

  bool set_row(const Document& document, std::size_t row, std::span<const Cell> cells) override {
    resize(row + 1);
    if (try_row(row, cells)) return false;
    bool is_overturned = false;
    if constexpr (!std::is_same_v<T, std::string>) {
      for (T* to = elements_.data() + row * columns.size(); Column& column : columns) {
        const Cell& cell = cells[column.place];
        T& value = *to++;
        if (try_cell(column, cell, value)) continue;
        const bool is_guess = !column.is_settled && column.weigh(cell.trimmed(), cell.line);
        if (!parse_cell(cell.trimmed(), column.mark, value)) {
          if (!is_guess) refuse_cell(document, column, cell, data_type<T>);
          column.is_misread = true;
        }
        is_overturned |= column.is_misread && column.is_settled;
      }
    }
    return is_overturned;
  }

  Array take(std::size_t rows) override {
    resize(rows);
    return elements_.take("load_csv", extents_of(rows, columns.size()));
  }

 private:
  [[gnu::always_inline]] bool try_cell(const Column& column, const Cell& cell, T& value) const {
    const std::string_view text = cell.trimmed();
    if constexpr (std::is_same_v<T, std::string>) {
      value = fallback_ && text.empty() ? *fallback_ : cell.text(keep_spaces_);
      return true;
    } else {
      if constexpr (std::is_floating_point_v<T>) {
        if (Decimal decimal; !text.empty() && decimal.parse(text, column.mark, value)) {
          return column.has_nothing_to_learn_from(decimal, text);
        }
      }
      return try_other(column, text, value);
    }
  }

  bool try_other(const Column& column, std::string_view text, T& value) const {
    // No word for a missing value ends in a digit.
    if (fallback_ && (text.empty() || !is_digit(text.back())) && is_missing(text)) {
      value = *fallback_;
      return true;
    }
    return (column.is_settled || std::ranges::none_of(text, is_mark)) &&
           parse_cell(text, column.mark, value);
  }

  std::optional<T> fallback_;
  bool keep_spaces_;
  Pages<T> elements_;
};

}  // namespace tfdsl::detail::csv
