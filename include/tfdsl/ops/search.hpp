#pragma once

// Ops on sorted values. As in sort.hpp, NaN is the largest, and positions are `std::int64_t`.

#include <bit>
#include <cstdint>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/ops/partition.hpp"
#include "tfdsl/ops/scan.hpp"
#include "tfdsl/ops/sort.hpp"

namespace tfdsl {

/// Whether a value goes before or after those that equal it.
enum class Side {
  left,   ///< Before them.
  right,  ///< After them.
};

/// The result of `unique(x)`: the distinct values, and where they occur in `x`.
template <TypedTensor Values, TypedTensor PerValue, TypedTensor PerElement>
struct Unique {
  /// In ascending order.
  Values values;
  /// For each value, the row-major position of its first element.
  PerValue indices;
  /// For each value, the number of elements that have it.
  PerValue counts;
  /// For each element, the position of its value.
  PerElement inverse;
};

namespace detail {

/// A binary search for all the values at once, one bit of the result at a time.
template <class T, class Device>
Value<Index, Device> searched(const char* op, const Value<T, Device>& sorted,
                              const Value<T, Device>& values, Side side) {
  using formula::Number;
  const int last = sorted.extents.rank - 1;
  const Number<Index> size{sorted.extents.back()};
  if (last > 0) check_same_but_along(op, last, sorted.extents, values.extents);
  const Value<T, Device> table{sorted.detached()};
  const auto precedes = [](auto a, auto b) { return a < b || (equal(a, a) && !equal(b, b)); };
  const auto next_place = [](auto count, auto step, auto all) {
    return formula::call<formula::Minimum>(count + step, all) - formula::one;
  };
  const auto advance = [](auto passed, auto place, auto count) {
    return select(passed, place + formula::one, count);
  };
  auto counts = Value<Index, Device>::filled(op, values.extents, 0);
  for (auto step = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(size.value)));
       step > 0; step /= 2) {
    const auto places =
        map_values<Index, Device>(op, next_place, counts, Number<Index>{step}, size);
    const auto met =
        last > 0 ? taken_along(op, table, last, places) : gathered(op, table, 0, places);
    const auto passed =
        side == Side::left
            ? map_values<T, Device>(op, precedes, met, values)
            : mapped<formula::Not>(op, map_values<T, Device>(op, precedes, values, met));
    counts = map_values<Index, Device>(op, advance, passed, places, counts);
  }
  return counts;
}

template <class S, class T, class Device>
auto unique_of(const Value<T, Device>& x) {
  using Indices = Value<Index, Device>;
  using Vector = Shape<dynamic>;
  constexpr const char* name = "unique";
  const auto flat = flattened(x);
  const Index count = flat.extents[0];
  const Indices order = sorted_positions(name, flat, 0, Order::ascending);
  const auto sorted = gathered(name, Value<T, Device>{flat.detached()}, 0, order);
  const auto differs = mapped<formula::NotEqual>(name, sorted, shifted(name, sorted, 0, true, T{}));
  const auto is_first = shifted(name, differs, 0, false, true);
  const Indices starts = positions_in(name, is_first);
  const Indices firsts = gathered(name, order, 0, starts);
  const Indices groups = mapped<formula::Subtract>(
      name, scanned<false>(converted<Index>(is_first), 0, {}), formula::Number<Index>{1});
  return Unique<Tensor<T, Vector, Device>, Tensor<Index, Vector, Device>, Tensor<Index, S, Device>>{
      Access::tensor<Vector>(gathered(name, flat, 0, firsts)), Access::tensor<Vector>(firsts),
      Access::tensor<Vector>(
          mapped<formula::Subtract>(name, shifted(name, starts, 0, true, count), starts)),
      Access::tensor<S>(reshaped(scattered(name, groups, 0, order, groups), x.extents))};
}

template <class Sorted, class Values>
inline constexpr bool has_values_for_each_row = [] {
  if constexpr (Sorted::rank > 1) {
    return agree_but_along<-1, Sorted, Values>;
  } else {
    return Sorted::rank == 1;
  }
}();

}  // namespace detail

/// `Sorted` is a vector, or agrees with `Values` on every axis but the last.
template <class Sorted, class Values>
concept OneSortedRowOrOneForEach = detail::has_values_for_each_row<Sorted, Values>;

/// Where each of `values` would go in the ascending last axis of `sorted`.
template <OneOf<RealTypes> T, class Sorted, class Device, class U, class S>
  requires SameDtype<T, U> && OneSortedRowOrOneForEach<Sorted, S>
auto searchsorted(const Tensor<T, Sorted, Device>& sorted, const Tensor<U, S, Device>& values,
                  Side side = Side::left) {
  using namespace detail;
  return Access::tensor<Normal<S>>(
      searched("searchsorted", Access::value(sorted), Access::value(values), side));
}

/// `{values, indices, counts, inverse}`, of all the elements. Each NaN is a value of its own, and
/// the gradient of a value goes to its first element.
template <OneOf<RealTypes> T, class S, class Device>
auto unique(const Tensor<T, S, Device>& x) {
  return detail::unique_of<detail::Normal<S>>(detail::Access::value(x));
}

/// Whether each element of `x` equals some element of `set`.
template <OneOf<RealTypes> T, class S, class Device, class U, class Set>
  requires SameDtype<T, U>
auto isin(const Tensor<T, S, Device>& x, const Tensor<U, Set, Device>& set) {
  using namespace detail;
  constexpr const char* name = "isin";
  const auto& value = Access::value(x);
  if (set.size() == 0) {
    return Access::tensor<Normal<S>>(Value<bool, Device>::filled(name, value.extents, false));
  }
  const auto flat = flattened(Access::value(set));
  const auto sorted = gathered(name, flat, 0, sorted_positions(name, flat, 0, Order::ascending));
  const auto places = searched(name, sliced(name, sorted, 0, 0, set.size() - 1), value, Side::left);
  return Access::tensor<Normal<S>>(
      mapped<formula::Equal>(name, gathered(name, sorted, 0, places), value));
}

}  // namespace tfdsl
