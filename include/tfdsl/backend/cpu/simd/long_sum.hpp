#pragma once

// Sums of any length. A float total stops growing at 2^24 terms, and drifts long before.

#include <algorithm>
#include <complex>
#include <type_traits>

#include "tfdsl/backend/cpu/memory.hpp"

namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET {

/// The type in which a running total of `T` is kept.
template <class T>
using Total = std::conditional_t<is_complex<T>, std::complex<double>,
                                 std::conditional_t<std::is_integral_v<T>, T, double>>;

/// How many terms one total of `T` takes before its rounding errors matter.
inline constexpr Index short_sum = 256;

/// `f(first, count)` for the pieces of a row. Each is short enough to sum in packets of `T`.
template <class T, class F>
void for_each_piece(Index length, const F& f) {
  constexpr Index piece = short_sum * lane_count<T>;
  for (Index first = 0; first < length; first += piece) f(first, std::min(piece, length - first));
}

/// The sum over a row, where `added(place, sum)` gives `sum` with the terms of a place added.
template <class T, class Added>
T sum_over_places(Index length, const Added& added) {
  Total<T> total = 0;
  for_each_piece<T>(length, [&](Index first, Index count) {
    Lanes<T> sum = splat(T{});
    for_each_place<T>(count, [&](Place<T> at) { sum = added(at.after(first), sum); });
    total += sum_of_lanes(sum);
  });
  return static_cast<T>(total);
}

/// Has `sum(items, to)` write the `size` totals of some items. More than `most` are summed as two
/// halves.
template <class T, class Sum>
void sum_by_halves(Range items, Index most, Index size, T* to, const Sum& sum) {
  if (items.size() <= most) return sum(items, to);
  const Index middle = items.begin + items.size() / 2;
  const Scratch<T> rest(size);
  sum_by_halves({items.begin, middle}, most, size, to, sum);
  sum_by_halves({middle, items.end}, most, size, rest.data(), sum);
  map_run(add, to, size, to, rest.data());
}

}  // namespace tfdsl::detail::cpu::inline TFDSL_INSTRUCTION_SET
