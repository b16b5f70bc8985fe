#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tfdsl/io/limits.hpp"

namespace tfdsl::io {

/// What is left out is found from the file.
struct CsvOptions {
  /// The character between cells. By default it is the one that Excel's `sep=` line names, or
  /// whichever of comma, semicolon, tab and bar reveals the header.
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
  /// Takes every row of empty cells for missing values, even at the end of the file.
  bool keep_blank_rows = false;
  /// Keeps the spaces around text that is not quoted.
  bool keep_spaces = false;
  /// `max_bytes` bounds the decompressed file, and `max_record_bytes` bounds one row.
  Limits limits = {};
  /// Passes over every row of empty cells, with no warning.
  bool skip_blank_rows = false;
};

}  // namespace tfdsl::io
