#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/io/borrow.hpp"
#include "tfdsl/io/csv/options.hpp"
#include "tfdsl/io/text.hpp"
#include "tfdsl/ops/in_place.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail::csv {
class ColumnGroup;
template <class T>
std::shared_ptr<ColumnGroup> column_group(std::span<const std::string> names,
                                          const std::optional<T>& fallback,
                                          const io::CsvOptions& options);
std::vector<Array> read_table(const io::Source& source, const io::CsvOptions& options,
                              std::span<const std::shared_ptr<ColumnGroup>> groups);
std::vector<std::string> read_names(const io::Source& source, const io::CsvOptions& options);
}  // namespace tfdsl::detail::csv
#else
#include "tfdsl/io/csv/csv_file.hpp"
#endif

namespace tfdsl {
namespace io {

/// The dtypes that a CSV column can be read as: real numbers, `bool` and `std::string`.
using CsvTypes = Difference<ValueTypes, ComplexTypes>;

/// A column by its name, in any letter case. It gives [rows].
template <OneOf<CsvTypes> T>
struct CsvColumn {
  /// The name in the header, or in `CsvOptions::names` for a file without a header.
  std::string name;
  /// For an empty cell, and among numbers for `NA`, `<NA>`, `NaN` and pandas' other words for none.
  std::optional<T> default_value = std::nullopt;
};

/// Several columns side by side. They give [rows, Count].
template <OneOf<CsvTypes> T, auto Count = dynamic>
  requires Dimension<Count>
struct CsvColumns {
  /// The names in the header, in the order of the result's columns. If `Count` is static, there
  /// must be that many.
  std::vector<std::string> names;
  /// Replaces a missing value in any of these columns, as `CsvColumn::default_value` does.
  std::optional<T> default_value = std::nullopt;
};

}  // namespace io

namespace detail {

template <class Spec>
struct CsvRequest;

template <class T>
struct CsvRequest<io::CsvColumn<T>> {
  using Element = Canonical<T>;
  template <auto Rows>
  using Result = Shape<Rows>;
  static std::span<const std::string> names(const io::CsvColumn<T>& spec) {
    return {&spec.name, 1};
  }
};

template <class T, auto Count>
struct CsvRequest<io::CsvColumns<T, Count>> {
  using Element = Canonical<T>;
  template <auto Rows>
  using Result = Normal<Shape<Rows, Count>>;
  static std::span<const std::string> names(const io::CsvColumns<T, Count>& spec) {
    return spec.names;
  }
};

template <class Spec>
inline constexpr bool is_csv_spec = requires { sizeof(CsvRequest<Spec>); };

template <auto Rows, class Spec>
auto take_columns(Array& array) {
  using S = typename CsvRequest<Spec>::template Result<Rows>;
  array.extents = array.extents.part(0, S::rank);
  check_sizes("load_csv", array.extents, codes<S>);
  return Access::tensor<S>(Value<typename CsvRequest<Spec>::Element, Cpu>{std::move(array)});
}

}  // namespace detail

namespace io {

/// A `CsvColumn` or `CsvColumns`.
template <class Spec>
concept CsvSpec = detail::is_csv_spec<Spec>;

/// Reads a CSV file, plain or gzip, into a `List` with a tensor for each of `columns`. `Rows` is
/// the dimension that counts the rows. A bad cell, or a file that could be read in two ways, is a
/// `FormatError` with its line and column.
///
///     auto [prices, cities] = io::load_csv<batch>(
///         "flats.csv", io::CsvColumn<float>{"price"}, io::CsvColumn<std::string>{"city"});
template <auto Rows = dynamic, CsvSpec... Specs>
  requires(sizeof...(Specs) > 0) && SizedAtRunTime<Shape<Rows>, 0>
auto load_csv(const Source& source, const CsvOptions& options, const Specs&... columns) {
  using namespace detail;
  const std::array groups{csv::column_group<typename CsvRequest<Specs>::Element>(
      CsvRequest<Specs>::names(columns), columns.default_value, options)...};
  std::vector<Array> arrays = csv::read_table(source, options, groups);
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return List<decltype(take_columns<Rows, Specs>(arrays[I]))...>{
        take_columns<Rows, Specs>(arrays[I])...};
  }(std::index_sequence_for<Specs...>());
}

template <auto Rows = dynamic, CsvSpec... Specs>
  requires(sizeof...(Specs) > 0) && SizedAtRunTime<Shape<Rows>, 0>
auto load_csv(const Source& source, const Specs&... columns) {
  return load_csv<Rows>(source, CsvOptions(), columns...);
}

/// The cells of the first row, or of the one at `first_line`.
inline std::vector<std::string> csv_names(const Source& source, const CsvOptions& options = {}) {
  return detail::csv::read_names(source, options);
}

}  // namespace io
}  // namespace tfdsl
