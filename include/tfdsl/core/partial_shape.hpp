#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <span>
#include <vector>

#include "tfdsl/common/errors.hpp"
#include "tfdsl/core/tensor.hpp"
#include "tfdsl/types/shape.hpp"

namespace tfdsl {

/// A shape as a run-time value. Any of its sizes may be unknown, and so may its rank.
class PartialShape {
 public:
  /// An unknown size, as TensorFlow writes it.
  static constexpr Index unknown = -1;

  /// Of rank 0.
  PartialShape() = default;
  PartialShape(std::initializer_list<Index> sizes)
      : PartialShape(std::span(sizes.begin(), sizes.size())) {}
  PartialShape(const std::vector<Index>& sizes) : PartialShape(std::span(sizes)) {}

  explicit PartialShape(std::span<const Index> sizes) {
    if (sizes.size() > max_rank) {
      detail::fail<ShapeError>("PartialShape: rank {} is past the limit of {}", sizes.size(),
                               max_rank);
    }
    for (const Index size : sizes) value_.push_back(size);
    if (std::ranges::any_of(sizes, [](Index size) { return size < unknown; })) {
      detail::fail<ShapeError>("PartialShape: a size is below -1: {}", detail::Sizes{value_});
    }
  }

  /// A shape of which not even the number of axes is known. It is compatible with every shape.
  static PartialShape unknown_rank() {
    PartialShape shape;
    shape.has_rank_ = false;
    return shape;
  }

  /// What the type `S` says: named and dynamic sizes are unknown.
  template <ShapeType S>
  static PartialShape of() {
    PartialShape shape;
    for (const Index code : detail::codes<S>) shape.value_.push_back(std::max(code, unknown));
    return shape;
  }

  /// The number of axes, or `std::nullopt` if that is unknown.
  [[nodiscard]] std::optional<int> rank() const {
    return has_rank_ ? std::optional(value_.rank) : std::nullopt;
  }

  /// The size along an axis, which may be negative.
  [[nodiscard]] std::optional<Index> dim(int axis) const {
    const Index size = has_rank_ ? detail::size_along(value_, axis) : unknown;
    return size == unknown ? std::nullopt : std::optional(size);
  }

  /// Each a size or `unknown`. Empty if the rank is unknown.
  [[nodiscard]] std::vector<Index> dims() const { return {value_.begin(), value_.end()}; }

  /// Whether the rank and the size of every axis are known.
  [[nodiscard]] bool is_fully_known() const {
    return has_rank_ && detail::count_run_time(value_) == 0;
  }

  /// The number of elements, if it is fully known.
  [[nodiscard]] std::optional<Index> size() const {
    if (!is_fully_known()) return std::nullopt;
    return detail::checked_count("PartialShape", value_);
  }

  /// Whether some tensor could have both shapes.
  [[nodiscard]] bool is_compatible_with(const PartialShape& other) const {
    return !has_rank_ || !other.has_rank_ || detail::can_match(value_, other.value_);
  }

  /// All that the two know together. Throws `ShapeError` unless they are compatible.
  [[nodiscard]] PartialShape merge(const PartialShape& other) const {
    if (!is_compatible_with(other)) {
      detail::fail<ShapeError>("PartialShape::merge: {} and {} are not compatible",
                               detail::Sizes{value_, true}, detail::Sizes{other.value_, true});
    }
    PartialShape both = has_rank_ ? *this : other;
    if (has_rank_ && other.has_rank_) both.value_ = detail::best_known(value_, other.value_);
    return both;
  }

  bool operator==(const PartialShape&) const = default;

 private:
  friend struct detail::Access;
  detail::Extents value_;
  bool has_rank_ = true;
};

namespace detail {

inline PartialShape shape_of(const Extents& extents) {
  return PartialShape(std::span(extents.begin(), extents.end()));
}

}  // namespace detail
}  // namespace tfdsl

template <>
struct fmt::formatter<tfdsl::PartialShape> : tfdsl::detail::PlainFormatter {
  static fmt::appender format(const tfdsl::PartialShape& shape, fmt::format_context& context) {
    if (!shape.rank()) return write("<unknown rank>", context);
    return fmt::formatter<tfdsl::detail::Sizes>::format({tfdsl::detail::Access::value(shape), true},
                                                        context);
  }
};

namespace tfdsl {

/// Such as `[?, 784]` or `<unknown rank>`.
template <class Traits, std::same_as<PartialShape> X>
auto& operator<<(std::basic_ostream<char, Traits>& out, const X& shape) {
  return out << fmt::format("{}", shape);
}

}  // namespace tfdsl
