#pragma once

// The header is the first row that has all the wanted names, under any of the usual delimiters.
// So whatever stands above it is passed over, and nothing is guessed from counts of commas.

#include <algorithm>
#include <bit>
#include <clocale>
#include <cstddef>
#include <cwctype>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "tfdsl/io/csv/document.hpp"

namespace tfdsl::detail::csv {

inline constexpr int max_rows_above_header = 100;

/// A name with no regard to letter case, or to the spaces around it.
inline std::wstring folded(std::string_view name) {
  static const locale_t unicode =
      newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);  // NOLINT(misc-misplaced-const)
  std::wstring letters;
  for (const char letter : name) {
    const unsigned byte = static_cast<unsigned char>(letter);
    if ((byte & 0xC0U) == 0x80 && !letters.empty()) {
      letters.back() =
          static_cast<wchar_t>(static_cast<unsigned>(letters.back()) << 6U | (byte & 0x3FU));
    } else {
      letters +=
          static_cast<wchar_t>(byte & (0x7FU >> std::countl_one(static_cast<unsigned char>(byte))));
    }
  }
  for (wchar_t& letter : letters) {
    const auto wide = static_cast<std::wint_t>(letter == L'\u00A0' ? L' ' : letter);
    letter =
        static_cast<wchar_t>(unicode != nullptr ? towupper_l(wide, unicode) : std::towupper(wide));
  }
  letters.erase(letters.find_last_not_of(L" \t\r\n") + 1);
  return letters.erase(0, letters.find_first_not_of(L" \t\r\n"));
}

struct Header {
  /// At the header, or before the first row if the file has none.
  Rows rows;
  std::vector<std::string> names;

  /// Where a name is. If several differ only in letter case, the exact one counts.
  [[nodiscard]] std::vector<std::size_t> places_of(const std::string& name,
                                                   const std::vector<std::wstring>& keys) const {
    const bool has_exact = std::ranges::count(names, name) > 0;
    const std::wstring key = folded(name);
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (has_exact ? names[i] == name : keys[i] == key) places.push_back(i);
    }
    return places;
  }

  [[nodiscard]] std::vector<std::wstring> keys() const {
    std::vector<std::wstring> all;
    for (const std::string& name : names) all.push_back(folded(name));
    return all;
  }
};

/// Also takes off Excel's first line, such as `sep=;`.
inline std::string delimiters_for(std::string_view& text, const io::CsvOptions& options) {
  std::string delimiters = ",;\t|";
  if (text.starts_with("sep=") && text.find_first_of("\r\n") == 5) {
    delimiters = text.substr(4, 1);
    text.remove_prefix(5);
  }
  return options.delimiter ? std::string(1, *options.delimiter) : delimiters;
}

inline Header given_header(const Document& document, const io::CsvOptions& options) {
  std::string_view text = document.text();
  const std::string delimiters = delimiters_for(text, options);
  if (options.names.size() == 1 && delimiters.size() > 1)
    return {{text, no_delimiter}, options.names};
  std::string fitting;
  for (const char delimiter : delimiters) {
    Rows first(text, delimiter);
    if (first.next() && first.flaw == nullptr && first.cells.size() == options.names.size())
      fitting += delimiter;
  }
  if (fitting.size() > 1)
    document.refuse(
        fmt::format("line 1: any of {:?} could be its delimiter; give .delimiter", fitting));
  return {{text, (fitting + delimiters)[0]}, options.names};
}

/// The row that is most like a header. It may lack some of the names.
inline Header find_header(const Document& document, const std::vector<std::string>& wanted,
                          const io::CsvOptions& options) {
  std::string_view text = document.text();
  const std::string delimiters = delimiters_for(text, options);
  // Most names; not a lone first cell, which may be a title; earliest; most cells.
  using Merit = std::tuple<std::size_t, bool, std::ptrdiff_t, std::size_t>;
  std::optional<Header> best;
  Merit best_merit;
  bool is_tied = false;
  for (const char delimiter : delimiters) {
    Rows rows(text, delimiter);
    for (int above = 0; above <= max_rows_above_header && rows.next(); ++above) {
      if (rows.flaw != nullptr) continue;
      Header header{rows, {}};
      for (const Cell& cell : rows.cells) header.names.push_back(cell.text());
      const auto keys = header.keys();
      std::size_t found = 0;
      for (const std::string& name : wanted)
        found += header.places_of(name, keys).empty() ? 0U : 1U;
      const bool is_lone =
          std::all_of(rows.cells.begin() + 1, rows.cells.end(), std::mem_fn(&Cell::is_blank));
      const Merit merit{found, !is_lone, text.data() - rows.start(), rows.cells.size()};
      if (best && merit <= best_merit) {
        is_tied |= merit == best_merit && found == wanted.size() && rows.cells.size() > 1;
        continue;
      }
      best = std::move(header);
      best_merit = merit;
      is_tied = false;
      if (found == wanted.size() && !is_lone) break;
    }
  }
  if (!best) {
    if (Rows first(text, delimiters[0]); first.next()) document.check(first);
    document.refuse("it is empty");
  }
  if (is_tied)
    document.refuse(best->rows.cells[0], 0,
                    "the header can be cut at several delimiters; give .delimiter");
  if (best->names.size() == 1 && delimiters.size() > 1) best->rows.use_no_delimiter();
  return *std::move(best);
}

}  // namespace tfdsl::detail::csv
