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
  /// For an empty cell, and among numbers for `NA`, `N/A`, `#N/A`, `null`, `None` and `NaN`.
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

/// Converts the table's columns from `next` on, and moves that past them.
template <auto Rows, class Spec>
auto take_columns(const csv::Table& table, const Spec& spec, std::size_t& next) {
  using Request = CsvRequest<Spec>;
  using S = typename Request::template Result<Rows>;
  const std::size_t count = Request::names(spec).size();
  const Extents extents = extents_of(table.row_count(), count).part(0, S::rank);
  check_sizes("load_csv", extents, codes<S>);
  const auto value = Value<typename Request::Element, Cpu>::make("load_csv", extents);
  for (std::size_t i = 0; i < count; ++i) {
    table.convert(next++, spec.default_value, value.writable() + i, count);
  }
  return Access::tensor<S>(value);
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
  std::vector<csv::Column> wanted;
  const auto ask = [&]<class Spec>(const Spec& spec) {
    using T = typename CsvRequest<Spec>::Element;
    using enum csv::Column::Kind;
    constexpr auto number = OneOf<T, FloatTypes> ? real : integer;
    for (const std::string& name : CsvRequest<Spec>::names(spec)) {
      wanted.push_back({name, OneOf<T, RealTypes> ? number : other});
    }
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

/// The cells of the first row, or of the one at `first_line`.
inline std::vector<std::string> csv_names(const Source& source, const CsvOptions& options = {}) {
  const detail::csv::Document document(source, options);
  return detail::csv::HeaderFinder(document, options).find({}).names;
}

}  // namespace io
}  // namespace tfdsl
