#pragma once

// Cuts text into rows and cells, after RFC 4180. A line may end in LF, CRLF or CR, spaces may
// surround a quoted cell, and a quote inside an unquoted cell is just a character.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/common/text.hpp"
#include "tfdsl/io/csv/decimals.hpp"
#include "tfdsl/io/streams/text_stream.hpp"
#include "tfdsl/platform/instructions.hpp"

namespace tfdsl::detail::csv {

/// For a file of one column. The text has no zero byte.
inline constexpr char no_delimiter = '\0';
inline constexpr std::size_t max_columns = std::size_t{1} << 20U;

struct Cell {
  /// Where it lies in the text, without its quotes.
  std::string_view raw;
  std::size_t line = 0;
  bool is_quoted = false;

  [[nodiscard, gnu::always_inline]] std::string_view trimmed() const {
    return !raw.empty() && raw.front() > ' ' && raw.back() > ' ' ? raw : stripped(raw);
  }

  [[nodiscard]] bool is_blank() const { return trimmed().empty(); }

  /// Line ends inside it become LF.
  [[nodiscard]] std::string text(bool keep_spaces = false) const {
    if (!is_quoted) return std::string(keep_spaces ? raw : trimmed());
    std::string plain(raw);
    std::size_t size = std::min({raw.find('"'), raw.find('\r'), raw.size()});
    for (std::size_t i = size; i < raw.size(); ++i) {
      plain[size++] = raw[i] == '\r' ? '\n' : raw[i];
      if (raw[i] == '"' || raw.substr(i).starts_with("\r\n")) ++i;
    }
    plain.resize(size);
    return plain;
  }
};

struct Dialect {
  char delimiter = ',';
  bool has_quotes = true;
};

class Rows {
 public:
  /// `text` ends in a line end, or a zero byte follows it, and it has `padding` after it.
  Rows(std::string_view text, std::size_t first_line, Dialect dialect)
      : dialect_(dialect), next_line_(first_line) {
    continue_in(text);
  }

  /// Of the present row. If it has a `flaw`, the last of them is the flawed one.
  std::vector<Cell> cells;
  const char* flaw = nullptr;

  [[nodiscard]] char delimiter() const { return dialect_.delimiter; }
  [[nodiscard]] Dialect dialect() const { return dialect_; }
  void use_no_delimiter() { dialect_.delimiter = no_delimiter; }
  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] std::size_t next_line() const { return next_line_; }
  [[nodiscard]] std::string_view rest() const { return {at_, end_}; }
  [[nodiscard]] bool is_inside_quotes() const { return flaw == never_closed; }

  /// A lone `""` is how a file of one column writes an empty cell, so that is not blank.
  [[nodiscard]] bool is_blank() const {
    return std::ranges::all_of(cells,
                               [this](const Cell& cell) {
                                 return cell.is_quoted ? cell.raw.empty() && cells.size() > 1
                                                       : cell.is_blank();
                               }) &&
           flaw == nullptr;
  }

  /// The number of cells up to the last that is not blank.
  [[nodiscard]] std::size_t filled() const {
    std::size_t count = cells.size();
    while (count > 0 && cells[count - 1].is_blank()) --count;
    return count;
  }

  [[nodiscard]] std::vector<std::string> texts() const {
    std::vector<std::string> all(cells.size());
    std::ranges::transform(cells, all.begin(), [](const Cell& cell) { return cell.text(); });
    return all;
  }

  /// The present row, cut again in another way.
  [[nodiscard]] Rows recut(Dialect dialect) const {
    Rows again({start_, end_}, line_, dialect);
    again.next(true);
    return again;
  }

  /// To the next row; false at the end. After a flaw, that is on the next line.
  bool next(bool keep_blank = false) {
    flaw = nullptr;
    while (at_ != end_) {
      read_row();
      if (keep_blank || !is_blank()) return true;
    }
    return false;
  }

  /// The next row is the present one again.
  void step_back() {
    at_ = start_;
    next_line_ = line_;
  }

  /// `place` is the start of a line, `lines` further on.
  void skip_to(const char* place, std::size_t lines) {
    at_ = place;
    next_line_ += lines;
  }

  /// `text` takes the place of `rest()`.
  void continue_in(std::string_view text) {
    at_ = std::to_address(text.begin());
    end_ = at_ + text.size();
  }

 private:
  static constexpr char never_closed[] = "its quote is never closed";

  [[nodiscard]] bool ends_cell(char letter) const {
    return letter == dialect_.delimiter || letter == '\n' || letter == '\r' || letter == '\0';
  }

  static const char* find_stop(const char* place, char stop) {
    return find_any(place, stop, '\n', '\r', '\0');
  }

  [[nodiscard]] const char* past_spaces(const char* place) const {
    while (*place == ' ' && dialect_.delimiter != ' ') ++place;
    return place;
  }

  void read_row() {
    cells.clear();
    start_ = at_;
    line_ = next_line_;
    const char* place = at_;
    for (;; ++place) {
      Cell& cell = cells.emplace_back();
      cell.line = next_line_;
      if (const char* first = past_spaces(place); dialect_.has_quotes && *first == '"') {
        place = read_quoted(first + 1, cell);
      } else {
        first = place;
        place = find_stop(place, dialect_.delimiter);
        cell.raw = {first, place};
      }
      if (cells.size() > max_columns) flaw = "the row is past the limit of 2^20 cells";
      if (flaw != nullptr || place == end_ || *place != dialect_.delimiter) break;
    }
    if (flaw != nullptr) {
      place = std::find_if(start_, end_, [](char each) { return each == '\n' || each == '\r'; });
      next_line_ = line_;
    }
    at_ = place + line_end_size({place, end_});
    ++next_line_;
  }

  /// Returns the end of the cell.
  const char* read_quoted(const char* first, Cell& cell) {
    const char* place = find_stop(first, '"');
    while (place != end_ && (*place != '"' || place[1] == '"')) {
      next_line_ += *place == '"' ? 0 : 1;
      place += *place == '"' ? 2 : line_end_size({place, end_});
      if (place != end_) place = find_stop(place, '"');
    }
    cell.raw = {first, place};
    cell.is_quoted = true;
    if (place == end_) {
      flaw = never_closed;
      return end_;
    }
    const char* const after = past_spaces(place + 1);
    if (!ends_cell(*after)) {
      flaw = "text follows its closing quote; double a quote inside it, or turn off .has_quotes";
    }
    return after;
  }

  Dialect dialect_;
  const char* start_ = nullptr;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
  std::size_t line_ = 0;
  std::size_t next_line_;
};

}  // namespace tfdsl::detail::csv
