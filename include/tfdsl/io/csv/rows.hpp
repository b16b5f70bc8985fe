#pragma once

// Cuts text into rows and cells, after RFC 4180. A line may end in LF, CRLF or CR, spaces may
// surround a quoted cell, and a quote inside an unquoted cell is just a character.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/storage/text.hpp"

namespace tfdsl::detail::csv {

/// For a file of one column. The text has no zero byte.
inline constexpr char no_delimiter = '\0';
inline constexpr std::size_t max_columns = std::size_t{1} << 20U;

struct Cell {
  /// Where it lies in the text, without its quotes.
  std::string_view raw;
  bool is_quoted = false;

  [[nodiscard]] const char* start() const { return raw.data(); }
  [[nodiscard]] bool is_blank() const { return stripped(raw).empty(); }

  /// Line ends inside it become LF.
  [[nodiscard]] std::string text(bool keep_spaces = false) const {
    if (!is_quoted) return std::string(keep_spaces ? raw : stripped(raw));
    std::string plain;
    for (std::size_t i = 0; i < raw.size(); ++i) {
      plain += raw[i] == '\r' ? '\n' : raw[i];
      if (raw[i] == '"' || raw.substr(i).starts_with("\r\n")) ++i;
    }
    return plain;
  }
};

struct Dialect {
  char delimiter = ',';
  bool has_quotes = true;
};

class Rows {
 public:
  Rows(std::string_view text, Dialect dialect)
      : rest_(text), delimiter_(dialect.delimiter), has_quotes_(dialect.has_quotes) {}

  /// Of the present row. If it has a `flaw`, the last of them is the flawed one.
  std::vector<Cell> cells;
  const char* flaw = nullptr;

  [[nodiscard]] char delimiter() const { return delimiter_; }
  void use_no_delimiter() { delimiter_ = no_delimiter; }
  [[nodiscard]] const char* start() const { return start_; }

  [[nodiscard]] std::vector<std::string> texts() const {
    std::vector<std::string> all(cells.size());
    std::ranges::transform(cells, all.begin(), [](const Cell& cell) { return cell.text(); });
    return all;
  }

  /// To the next row; false at the end. After a flaw, that is on the next line.
  bool next(bool keep_blank = false) {
    while (!rest_.empty()) {
      const std::string_view row = rest_;
      start_ = &row.front();
      read_row();
      if (flaw != nullptr) {
        rest_ = row.substr(std::min(row.find_first_of("\r\n"), row.size()));
        return true;
      }
      if (rest_.starts_with('\n') && row[row.size() - rest_.size() - 1] == '\r') take(1);
      // A lone `""` is how a file of one column writes an empty cell.
      if (keep_blank || (cells.size() == 1 && cells[0].is_quoted) ||
          !std::ranges::all_of(cells, &Cell::is_blank)) {
        return true;
      }
    }
    return false;
  }

 private:
  [[nodiscard]] bool ends_cell(char letter) const {
    return letter == delimiter_ || letter == '\n' || letter == '\r';
  }

  std::string_view take(std::size_t count) {
    const std::string_view front = rest_.substr(0, count);
    rest_.remove_prefix(front.size());
    return front;
  }

  [[nodiscard]] std::size_t spaces() const {
    return std::min(rest_.find_first_not_of(' '), rest_.size());
  }

  void read_row() {
    cells.clear();
    flaw = nullptr;
    do {
      if (has_quotes_ && rest_.substr(delimiter_ == ' ' ? 0 : spaces()).starts_with('"')) {
        read_quoted();
      } else {
        std::size_t end = 0;
        while (end < rest_.size() && !ends_cell(rest_[end])) ++end;
        cells.push_back({take(end)});
      }
      if (cells.size() > max_columns) flaw = "the row is past the limit of 2^20 cells";
    } while (flaw == nullptr && take(1) == std::string_view(&delimiter_, 1));
  }

  void read_quoted() {
    take(spaces() + 1);
    std::size_t end = rest_.find('"');
    while (end != std::string_view::npos && rest_.substr(end).starts_with("\"\"")) {
      end = rest_.find('"', end + 2);
    }
    cells.push_back({take(end), true});
    if (take(1).empty()) flaw = "its quote is never closed";
    if (delimiter_ != ' ') take(spaces());
    if (!rest_.empty() && !ends_cell(rest_[0])) {
      flaw = "text follows its closing quote; double a quote inside it, or turn off .has_quotes";
    }
  }

  std::string_view rest_;
  char delimiter_;
  bool has_quotes_;
  const char* start_ = nullptr;
};

}  // namespace tfdsl::detail::csv
