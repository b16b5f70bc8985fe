#pragma once

// Finds the wanted columns among a header's names.

#include <algorithm>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/io/csv/marks.hpp"
#include "tfdsl/io/streams/charset.hpp"
#include "tfdsl/platform/letters.hpp"

namespace tfdsl::detail::csv {

class NameFolder {
 public:
  /// A name with no regard to letter case, to the spaces around it, or to the "# " that NumPy puts
  /// before a header.
  std::wstring folded(std::string_view name) {
    take_prefix(name, "# ");
    std::wstring letters;
    // No file has a zero, so a wanted name that is not UTF-8 matches nothing.
    if (!decoder_.append(name, letters)) letters += L'\0';
    std::ranges::replace(letters, L'\u00A0', L' ');
    to_upper_case(letters);
    letters.erase(letters.find_last_not_of(L" \t\r\n") + 1);
    return letters.erase(0, letters.find_first_not_of(L" \t\r\n"));
  }

 private:
  TextDecoder decoder_{"load_csv", "UTF-8", wide_encoding};
};

struct Header {
  /// At the header, or before the first row if the file has none.
  Rows rows;
  std::vector<std::string> names = rows.texts();
};

inline void add_to_list(std::string& names, std::string_view name) {
  if (names.size() < 1000) names += fmt::format("{}{:?}", names.empty() ? "" : ", ", excerpt(name));
}

/// Sets each column's `place`. If several names differ only in letter case, the exact one counts.
/// `hint` ends the error for a column that is missing.
inline void place_columns(const Document& document, const Header& header,
                          std::span<Column* const> columns, std::string_view hint = {}) {
  const std::string where =
      header.rows.cells.empty() ? ".names" : fmt::format("line {}", header.rows.line());
  NameFolder folder;
  std::map<std::wstring, std::vector<std::size_t>> index;
  for (std::size_t i = 0; i < header.names.size(); ++i)
    index[folder.folded(header.names[i])].push_back(i);
  std::string missing;
  for (Column* column : columns) {
    const std::vector<std::size_t>& alike = index[folder.folded(column->name)];
    std::vector<std::size_t> exact = alike;
    std::erase_if(exact, [&](std::size_t place) { return header.names[place] != column->name; });
    const std::vector<std::size_t>& places = exact.empty() ? alike : exact;
    if (places.size() > 1) {
      document.refuse(fmt::format("{}, column {}: {:?} is also the name of column {}", where,
                                  places[1] + 1, column->name, places[0] + 1));
    }
    if (places.empty()) {
      add_to_list(missing, column->name);
    } else {
      column->place = places[0];
    }
  }
  if (missing.empty()) return;
  std::string present;
  for (const std::string& name : header.names) add_to_list(present, name);
  document.refuse(fmt::format("it has no column {}; {} has {}{}", missing, where, present, hint));
}

}  // namespace tfdsl::detail::csv
