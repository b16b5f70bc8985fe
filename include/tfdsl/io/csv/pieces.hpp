#pragma once

// Reads plain rows on all threads. The window is cut into pieces at line ends, as if each line were
// a row. What was read counts up to the first line that is anything else: a blank, a part of a
// longer row, a mistake, or news about a decimal mark. The caller goes on from there, row by row.

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "tfdsl/backend/cpu/threads.hpp"
#include "tfdsl/io/csv/row_shape.hpp"
#include "tfdsl/io/csv/values.hpp"

namespace tfdsl::detail::csv {

struct Piece {
  /// What is still to be read.
  std::string_view text;
  std::size_t first_row = 0;
  std::size_t line_count = 0;
  std::size_t rows_read = 0;
};

/// No row has fewer bytes than cells, which bounds the room that is made for them.
inline std::vector<Piece> cut_pieces(std::string_view text, std::size_t first_row,
                                     std::size_t cells) {
  constexpr std::size_t piece_bytes = std::size_t{1} << 15U;
  std::vector<Piece> pieces;
  while (true) {
    std::size_t size = 0;
    std::size_t lines = 0;
    for (std::size_t end = 0;
         size < piece_bytes && (end = text.find('\n', size)) != std::string_view::npos; ++lines) {
      size = end + 1;
    }
    if (lines == 0 || lines * cells > size) return pieces;
    pieces.push_back({text.substr(0, size), first_row, lines});
    text.remove_prefix(size);
    first_row += lines;
  }
}

/// Moves `rows` past the plain rows that come next in its window, and returns their number.
inline std::size_t read_plain_rows(Rows& rows, std::size_t first_row, const RowShape& shape,
                                   std::span<ColumnGroup* const> groups) {
  std::vector<Piece> pieces = cut_pieces(rows.rest(), first_row, shape.named());
  if (pieces.empty()) return 0;
  for (ColumnGroup* group : groups)
    group->resize(pieces.back().first_row + pieces.back().line_count);
  cpu::parallel_for(std::ssize(pieces), 1, [&](Index begin, Index end) {
    for (; begin < end; ++begin) {
      Piece piece = pieces[static_cast<std::size_t>(begin)];
      Rows row(piece.text, 0, rows.dialect());
      const auto take = [&](ColumnGroup* group) {
        return group->try_row(piece.first_row + piece.rows_read, row.cells);
      };
      while (piece.rows_read < piece.line_count && row.next(true) &&
             row.next_line() == row.line() + 1 && shape.fits(row) && !row.is_blank() &&
             std::ranges::all_of(groups, take)) {
        ++piece.rows_read;
        piece.text = row.rest();
      }
      pieces[static_cast<std::size_t>(begin)] = piece;
    }
  });
  const Piece& last = *std::find_if(pieces.begin(), pieces.end() - 1, [](const Piece& piece) {
    return piece.rows_read < piece.line_count || !piece.text.empty();
  });
  const std::size_t count = last.first_row + last.rows_read - first_row;
  rows.skip_to(std::to_address(last.text.begin()), count);
  return count;
}

}  // namespace tfdsl::detail::csv
