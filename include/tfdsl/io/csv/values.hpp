#pragma once

// Converts the cells of each row, as it is read, into the elements of a tensor.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfdsl/io/csv/blocks.hpp"
#include "tfdsl/io/csv/marks.hpp"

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
  /// Returns whether the row has shown that an earlier one was misread.
  virtual bool add_row(const Document& document, std::span<const Cell> cells) = 0;
  virtual void clear() = 0;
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

  bool add_row(const Document& document, std::span<const Cell> cells) override {
    bool is_overturned = false;
    for (Column& column : columns) {
      const Cell& cell = cells[column.place];
      if constexpr (std::is_floating_point_v<T>) {
        const std::string_view text = cell.trimmed();
        Decimal decimal;
        T value{};
        if (!text.empty() && decimal.parse(text, column.mark, value) &&
            column.has_nothing_to_learn_from(decimal, text)) {
          elements_.push(value);
          continue;
        }
      }
      elements_.push(convert(document, column, cell));
      is_overturned |= column.is_misread && column.is_settled;
    }
    return is_overturned;
  }

  void clear() override {
    elements_.clear();
    for (Column& column : columns) column.is_misread = false;
  }

  Value<T, Cpu> take(const Extents& extents) { return elements_.take("load_csv", extents); }

 private:
  T convert(const Document& document, Column& column, const Cell& cell) const {
    const std::string_view text = cell.trimmed();
    if constexpr (std::is_same_v<T, std::string>) {
      return fallback_ && text.empty() ? *fallback_ : cell.text(keep_spaces_);
    } else {
      // No word for a missing value ends in a digit.
      if (fallback_ && (text.empty() || !is_digit(text.back())) && is_missing(text))
        return *fallback_;
      const bool is_guess = !column.is_settled && column.weigh(text, cell.line);
      T value{};
      if (parse_cell(text, column.mark, value)) return value;
      if (!is_guess) refuse_cell(document, column, cell, data_type<T>);
      column.is_misread = true;
      return value;
    }
  }

  std::optional<T> fallback_;
  bool keep_spaces_;
  Blocks<T> elements_;
};

}  // namespace tfdsl::detail::csv
