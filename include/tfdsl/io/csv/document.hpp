#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/io/csv/rows.hpp"
#include "tfdsl/io/text.hpp"

namespace tfdsl {
namespace io {

/// What is left out is found from the file.
struct CsvOptions {
  std::optional<char> delimiter = std::nullopt;
  /// '.' or ','.
  std::optional<char> decimal_mark = std::nullopt;
  /// As iconv names it, such as "windows-1252". A byte order mark overrides it.
  std::string encoding = "UTF-8";
  /// For a file with no header: the names of all its columns.
  std::vector<std::string> names = {};
  /// The line of the header, or with `names` of the first row, counted from 1.
  std::optional<int> first_line = std::nullopt;
  /// Whether a cell may be quoted. In many tab-separated files a quote is just a character.
  bool has_quotes = true;
  /// Takes a row of empty cells for missing values, and does not pass over it.
  bool keep_blank_rows = false;
  /// Keeps the spaces around text that is not quoted.
  bool keep_spaces = false;
  Limits limits = {};
};

}  // namespace io

namespace detail::csv {

/// A file's text in UTF-8, and errors that point into it.
class Document {
 public:
  Document(const io::Source& source, const io::CsvOptions& options) : file_("load_csv", source) {
    const std::string bytes = InputStream(file_).read_rest(options.limits);
    if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
      file_.refuse("it is a workbook or an archive; save the sheet as CSV");
    }
    text_ = decode_text(file_, bytes, options.encoding);
  }

  [[nodiscard]] std::string_view text() const { return text_; }

  [[nodiscard]] std::size_t line_of(const char* place) const {
    return detail::line_of(text_, place);
  }

  [[noreturn]] void refuse(std::string_view reason) const { file_.refuse(reason); }

  /// `column` counts from 0.
  [[noreturn]] void refuse(const Cell& cell, std::size_t column, std::string_view reason) const {
    refuse(fmt::format("line {}, column {}: {}", line_of(cell.start()), column + 1, reason));
  }

  void check(const Rows& row) const {
    if (row.flaw != nullptr) refuse(row.cells.back(), row.cells.size() - 1, row.flaw);
  }

 private:
  SourceFile file_;
  std::string text_;
};

}  // namespace detail::csv
}  // namespace tfdsl
