#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/io/csv/table.hpp"
#include "tfdsl/ops/in_place.hpp"

namespace tfdsl {
namespace io {

using CsvTypes = Difference<ValueTypes, ComplexTypes>;

/// A column by its name, in any letter case. It gives [rows].
template <OneOf<CsvTypes> T>
struct CsvColumn {
  std::string name;
  /// For an empty cell, and among numbers for `NA`, `<NA>`, `NaN` and pandas' other words for none.
  std::optional<T> default_value = std::nullopt;
};

/// Several columns side by side. They give [rows, Count].
template <OneOf<CsvTypes> T, auto Count = dynamic>
  requires Dimension<Count>
struct CsvColumns {
  std::vector<std::string> names;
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

template <auto Rows, class Spec, class T>
auto take_columns(csv::Values<T>& values, std::size_t rows) {
  using S = typename CsvRequest<Spec>::template Result<Rows>;
  const Extents extents = extents_of(rows, values.columns.size()).part(0, S::rank);
  check_sizes("load_csv", extents, codes<S>);
  return Access::tensor<S>(values.take(extents));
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
  return [&](csv::Values<typename CsvRequest<Specs>::Element>&&... values) {
    const std::size_t rows = csv::Table(source, options, {&values...}).read();
    return List<decltype(take_columns<Rows, Specs>(values, rows))...>{
        take_columns<Rows, Specs>(values, rows)...};
  }({CsvRequest<Specs>::names(columns), columns.default_value, options}...);
}

template <auto Rows = dynamic, CsvSpec... Specs>
  requires(sizeof...(Specs) > 0) && SizedAtRunTime<Shape<Rows>, 0>
auto load_csv(const Source& source, const Specs&... columns) {
  return load_csv<Rows>(source, CsvOptions(), columns...);
}

/// The cells of the first row, or of the one at `first_line`.
inline std::vector<std::string> csv_names(const Source& source, const CsvOptions& options = {}) {
  detail::csv::Document document(source, options);
  return detail::csv::HeaderFinder(document, options).find({}).names;
}

}  // namespace io
}  // namespace tfdsl
