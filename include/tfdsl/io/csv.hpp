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
struct Column {
  std::string name;
  /// For an empty cell, and among numbers for `NA`, `N/A`, `#N/A`, `null`, `None` and `NaN`.
  std::optional<T> default_value = std::nullopt;
};

/// Several columns side by side. They give [rows, Count].
template <OneOf<CsvTypes> T, auto Count = dynamic>
  requires Dimension<Count>
struct Columns {
  std::vector<std::string> names;
  std::optional<T> default_value = std::nullopt;
};

}  // namespace io

namespace detail {

template <class Spec>
struct CsvRequest;

template <class T>
struct CsvRequest<io::Column<T>> {
  using Element = Canonical<T>;
  template <auto Rows>
  using Result = Shape<Rows>;
  static std::span<const std::string> names(const io::Column<T>& spec) { return {&spec.name, 1}; }
};

template <class T, auto Count>
struct CsvRequest<io::Columns<T, Count>> {
  using Element = Canonical<T>;
  template <auto Rows>
  using Result = Normal<Shape<Rows, Count>>;
  static std::span<const std::string> names(const io::Columns<T, Count>& spec) {
    return spec.names;
  }
};

template <class Spec>
inline constexpr bool is_csv_spec = requires { sizeof(CsvRequest<Spec>); };

/// Converts the table's columns from `next` on, and moves that past them.
template <auto Rows, class Spec>
auto take_columns(const csv::Table& table, const Spec& spec, std::size_t& next) {
  using Request = CsvRequest<Spec>;
  using S = typename Request::template Result<Rows>;
  const std::size_t count = Request::names(spec).size();
  const Extents extents = extents_of(table.row_count(), count).part(0, S::rank);
  check_sizes("load_csv", extents, codes<S>);
  const auto value = Value<typename Request::Element, Cpu>::make("load_csv", extents);
  for (std::size_t i = 0; i < count; ++i)
    table.convert(next++, spec.default_value, value.writable() + i, count);
  return Access::tensor<S>(value);
}

}  // namespace detail

namespace io {

/// A `Column` or `Columns`.
template <class Spec>
concept CsvSpec = detail::is_csv_spec<Spec>;

/// Reads a CSV file, plain or gzip, into a `List` with a tensor for each of `columns`. `Rows` is
/// the dimension that counts the rows. A bad cell, or a file that could be read in two ways, is a
/// `FormatError` with its line and column.
///
///     auto [prices, cities] = io::load_csv<batch>(
///         "flats.csv", io::Column<float>{"price"}, io::Column<std::string>{"city"});
template <auto Rows = dynamic, CsvSpec... Specs>
  requires(sizeof...(Specs) > 0) && SizedAtRunTime<Shape<Rows>, 0>
auto load_csv(const Source& source, const CsvOptions& options, const Specs&... columns) {
  using namespace detail;
  std::vector<csv::Table::Column> wanted;
  const auto ask = [&]<class Spec>(const Spec& spec) {
    constexpr bool is_numeric = OneOf<typename CsvRequest<Spec>::Element, RealTypes>;
    for (const std::string& name : CsvRequest<Spec>::names(spec))
      wanted.push_back({name, is_numeric});
  };
  (ask(columns), ...);
  const csv::Table table(source, std::move(wanted), options);
  std::size_t next = 0;
  return List<decltype(take_columns<Rows>(table, columns, next))...>{
      take_columns<Rows>(table, columns, next)...};
}

template <auto Rows = dynamic, CsvSpec... Specs>
  requires(sizeof...(Specs) > 0) && SizedAtRunTime<Shape<Rows>, 0>
auto load_csv(const Source& source, const Specs&... columns) {
  return load_csv<Rows>(source, CsvOptions(), columns...);
}

}  // namespace io
}  // namespace tfdsl
