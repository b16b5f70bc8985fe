#pragma once

#include <cstddef>
#include <cstdint>

namespace tfdsl {

/// Sizes and positions. Signed, so that a negative one can be seen and refused.
using Index = std::int64_t;

/// The largest number of axes that a tensor can have.
inline constexpr int max_rank = 8;

namespace detail {

constexpr Index divide_up(Index count, Index step) { return (count + step - 1) / step; }
constexpr Index round_up(Index count, Index step) { return divide_up(count, step) * step; }
constexpr std::size_t round_up_bytes(std::size_t bytes, std::size_t step) {
  return (bytes + step - 1) / step * step;
}

/// A set of axes, one bit each.
using Axes = unsigned;

constexpr Axes axis_bit(int axis) { return 1U << static_cast<unsigned>(axis); }
constexpr Axes all_axes(int rank) { return axis_bit(rank) - 1; }
constexpr bool has_axis(Axes axes, int axis) { return (axes & axis_bit(axis)) != 0; }

/// Negative axes count from the end.
constexpr int wrap_axis(int axis, int rank) { return axis < 0 ? axis + rank : axis; }

/// The sizes of a tensor. The shape algebra runs the same functions on codes for its dimensions.
struct Extents {
  int rank = 0;
  Index sizes[max_rank]{};

  constexpr Index& operator[](int axis) { return sizes[axis]; }
  constexpr Index operator[](int axis) const { return sizes[axis]; }
  [[nodiscard]] constexpr const Index* begin() const { return sizes; }
  [[nodiscard]] constexpr const Index* end() const { return sizes + rank; }
  [[nodiscard]] constexpr Index back() const { return sizes[rank - 1]; }
  constexpr void push_back(Index size) { sizes[rank++] = size; }

  /// The size that lines up with `axis` of a tensor of rank `wider`; 1 where there is none.
  [[nodiscard]] constexpr Index aligned(int axis, int wider) const {
    return axis < wider - rank ? 1 : sizes[axis - (wider - rank)];
  }

  /// The product of the sizes of the axes in [first, last).
  [[nodiscard]] constexpr Index count(int first, int last) const {
    Index product = 1;
    for (int axis = first; axis < last; ++axis) product *= sizes[axis];
    return product;
  }
  [[nodiscard]] constexpr Index count() const { return count(0, rank); }

  /// The axes in [first, last).
  [[nodiscard]] constexpr Extents part(int first, int last) const {
    Extents result;
    for (int axis = first; axis < last; ++axis) result.push_back(sizes[axis]);
    return result;
  }

  /// With `middle` in place of the axes in [first, last).
  [[nodiscard]] constexpr Extents splice(int first, int last, const Extents& middle) const {
    Extents result = part(0, first);
    for (const Index size : middle) result.push_back(size);
    for (int axis = last; axis < rank; ++axis) result.push_back(sizes[axis]);
    return result;
  }

  [[nodiscard]] constexpr Extents with(int axis, Index size) const {
    Extents result = *this;
    result[axis] = size;
    return result;
  }

  /// What a reduction over `axes` leaves: each is dropped, or kept with size 1.
  [[nodiscard]] constexpr Extents reduced(Axes axes, bool keep) const {
    Extents result;
    for (int axis = 0; axis < rank; ++axis) {
      if (keep || !has_axis(axes, axis)) result.push_back(has_axis(axes, axis) ? 1 : sizes[axis]);
    }
    return result;
  }

  /// Axis `i` of the result is axis `order[i]` of these.
  [[nodiscard]] constexpr Extents permuted(const Extents& order) const {
    Extents result;
    for (const Index axis : order) result.push_back(sizes[axis]);
    return result;
  }

  friend constexpr bool operator==(const Extents& a, const Extents& b) {
    if (a.rank != b.rank) return false;
    for (int axis = 0; axis < a.rank; ++axis) {
      if (a[axis] != b[axis]) return false;
    }
    return true;
  }
};

template <class... Sizes>
constexpr Extents extents_of(Sizes... sizes) {
  return {sizeof...(Sizes), {static_cast<Index>(sizes)...}};
}

}  // namespace detail
}  // namespace tfdsl
