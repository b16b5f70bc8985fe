#pragma once

// Reads the columns of a CSV file, or their names.

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tfdsl/io/csv/table.hpp"
#include "tfdsl/io/entry_point.hpp"

namespace tfdsl::detail::csv {

/// A template, so that a program that is not precompiled pays only for the dtypes that it reads.
template <class T>
std::shared_ptr<ColumnGroup> column_group(std::span<const std::string> names,
                                          const std::optional<T>& fallback,
                                          const io::CsvOptions& options) {
  return std::make_shared<Values<T>>(names, fallback, options);
}

/// One [rows, columns] tensor for each group.
TFDSL_ENTRY_POINT std::vector<Array> read_table(
    const io::Source& source, const io::CsvOptions& options,
    std::span<const std::shared_ptr<ColumnGroup>> groups) {
  std::vector<ColumnGroup*> wanted;
  for (const auto& group : groups) wanted.push_back(group.get());
  const std::size_t rows = Table(source, options, std::move(wanted)).read();
  std::vector<Array> arrays;
  for (const auto& group : groups) arrays.push_back(group->take(rows));
  return arrays;
}

TFDSL_ENTRY_POINT std::vector<std::string> read_names(const io::Source& source,
                                                      const io::CsvOptions& options) {
  Document document(source, options);
  return HeaderFinder(document, options).find({}).names;
}

}  // namespace tfdsl::detail::csv
