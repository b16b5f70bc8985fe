#pragma once

// Whether a column's decimal mark is a point or a comma.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/io/csv/document.hpp"
#include "tfdsl/io/csv/numbers.hpp"

namespace tfdsl::detail::csv {

struct Column {
  enum class Kind { other, integer, real };

  std::string name;
  Kind kind = Kind::other;
  std::size_t place = 0;
  std::vector<Cell> cells = {};
  char mark = '.';
};

/// What a column's own numbers say.
struct Evidence {
  /// The mark that some number can only have; 0 if none does.
  char proven = 0;
  /// The first number that either mark fits, as `1,234`, and the separators of all such.
  const Cell* doubtful = nullptr;
  std::string separators;

  Evidence(const Document& document, const Column& column) {
    const Cell* proof = nullptr;
    for (const Cell& cell : column.cells) {
      const std::string_view text = stripped(cell.raw);
      const std::size_t separator = text.find_first_of(".,");
      if (column.kind == Column::Kind::other || separator == std::string_view::npos) continue;
      const bool takes_point = NumberSpeller::spell(text, '.').has_value();
      const char mark = takes_point ? '.' : ',';
      if (takes_point == NumberSpeller::spell(text, ',').has_value()) {
        if (takes_point) doubt(cell, text[separator]);
      } else if (proof == nullptr) {
        proof = &cell;
        proven = mark;
      } else if (mark != proven) {
        document.refuse(
            cell, column.place,
            fmt::format("{:?} has another decimal mark than {:?} on line {}", excerpt(text),
                        excerpt(stripped(proof->raw)), document.line_of(proof->start())));
      }
    }
  }

 private:
  void doubt(const Cell& cell, char separator) {
    if (doubtful == nullptr) doubtful = &cell;
    if (separators.find(separator) == std::string::npos) separators += separator;
  }
};

/// Only a column's own numbers can show that a separator sets off thousands. In a column of reals
/// it is decimal if the other columns have no other mark, and they or the delimiter suggest this
/// one.
inline void find_marks(const Document& document, std::vector<Column>& columns, char delimiter) {
  std::vector<Evidence> all;
  all.reserve(columns.size());
  for (const Column& column : columns) all.emplace_back(document, column);
  const bool has_comma = std::ranges::count(all, ',', &Evidence::proven) > 0;
  const bool has_point = std::ranges::count(all, '.', &Evidence::proven) > 0 ||
                         (!has_comma && (delimiter == ',' || delimiter == no_delimiter));
  const std::string usual = std::string(has_point ? "." : "") + (has_comma ? "," : "");
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Evidence& own = all[i];
    Column& column = columns[i];
    if (own.proven != 0) column.mark = own.proven;
    if (own.proven != 0 || own.doubtful == nullptr) continue;
    column.mark = own.separators[0];
    if (column.kind == Column::Kind::real && usual.size() == 1 && own.separators == usual) continue;
    document.refuse(
        *own.doubtful, column.place,
        fmt::format("{:?} could have a decimal mark or a thousands separator; give .decimal_mark",
                    stripped(own.doubtful->raw)));
  }
}

}  // namespace tfdsl::detail::csv
