#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "tfdsl/core/encoding.hpp"
#include "tfdsl/core/partial_shape.hpp"
#include "tfdsl/core/tensor.hpp"

namespace tfdsl {

class AnyTensor;

/// One value, as opposed to a vector of one.
template <TensorType T>
struct Scalar {
  /// The only element of a tensor of rank 0.
  T value;
  bool operator==(const Scalar&) const = default;
};

template <class T>
Scalar(T) -> Scalar<T>;

/// A vector, a span, an array or another container of elements of the dtype `T`.
template <class Values, class T>
concept ValuesOf = requires(const Values& values) {
  std::size(values);
} && SameDtype<std::iter_value_t<decltype(std::begin(std::declval<const Values&>()))>, T>;

namespace detail {

inline void check_value_count(const char* op, const Extents& extents, Index given) {
  if (const Index count = checked_count(op, extents); count != given) {
    fail<ShapeError>("{}: {} holds {} values, but {} were given", op, Sizes{extents}, count, given);
  }
}

template <class T, class Values>
Value<T, Cpu> copy_values(const char* op, const Extents& extents, const Values& values) {
  check_value_count(op, extents, std::ssize(values));
  auto value = Value<T, Cpu>::make(op, extents);
  std::copy(std::begin(values), std::end(values), value.writable());
  return value;
}

}  // namespace detail

/// Elements of a known dtype whose shape is a run-time value: the step between a typed tensor and
/// bytes. It shares the elements of a tensor that it is made from or turned into.
template <TensorType T>
class TensorData {
 public:
  /// The element type, with `long` and `long long` spelled as the `std::intN_t` of their size.
  using value_type = detail::Canonical<T>;

  /// Row-major values. The shape must be fully known, and hold as many.
  template <ValuesOf<T> Values = std::initializer_list<T>>
  TensorData(const PartialShape& shape, const Values& values)
      : value_(detail::copy_values<value_type>("TensorData", known("TensorData", shape), values)) {}

  TensorData(const Scalar<T>& scalar) : value_(Value::filled("TensorData", {}, scalar.value)) {}

  template <SameDtype<T> U, ShapeType S>
  TensorData(const Tensor<U, S>& tensor) : value_{detail::Access::value(tensor).detached()} {}

  /// The inverse of `encode`. Throws `FormatError` for bytes that are not those of such a tensor.
  static TensorData decode(const PartialShape& shape, std::span<const std::byte> bytes)
    requires OneOf<T, ValueTypes>
  {
    const detail::Extents& extents = known("decode", shape);
    const auto count = static_cast<std::uint64_t>(detail::checked_count("decode", extents));
    detail::check_encoded_size<value_type>(bytes.size(), extents, count);
    Value value = Value::make("decode", extents);
    detail::decode_elements(bytes, std::span(value.writable(), static_cast<std::size_t>(count)));
    return TensorData(std::move(value));
  }

  /// Row-major and little-endian. A bool is one byte; strings are a table of 64-bit offsets, and
  /// then each string behind its length as a varint.
  [[nodiscard]] std::vector<std::byte> encode() const
    requires OneOf<T, ValueTypes>
  {
    return detail::encode_elements(values());
  }

  /// The sizes of all axes, as a `PartialShape` that is fully known.
  [[nodiscard]] PartialShape shape() const { return detail::shape_of(value_.extents); }
  /// The number of elements.
  [[nodiscard]] Index size() const { return value_.extents.count(); }

  /// A view of the elements in row-major order. On a temporary it does not compile: use
  /// `to_vector`.
  [[nodiscard]] std::span<const value_type> values() const& {
    return {value_.inspected(0, size()), static_cast<std::size_t>(size())};
  }
  template <class Rule = detail::TemporaryMustBeReadBy_to_vector>
  [[nodiscard]] std::span<const value_type> values() const&& = delete;

  /// A copy of the elements in row-major order.
  [[nodiscard]] std::vector<T> to_vector() const {
    return std::vector<T>(values().begin(), values().end());
  }

  /// Throws `ShapeError` unless there is exactly one value.
  [[nodiscard]] Scalar<T> to_scalar() const {
    detail::check_one_element("to_scalar", value_.extents);
    return {value_.element()};
  }

  /// Throws `ShapeError` unless the rank and the static sizes are those of `S`.
  template <ShapeType S>
  [[nodiscard]] Tensor<T, S> to_tensor() const {
    detail::check_sizes("to_tensor", value_.extents, detail::codes<S>);
    return detail::Access::tensor<S>(value_);
  }

 private:
  friend struct detail::Access;
  friend class AnyTensor;
  using Value = detail::Value<value_type, Cpu>;

  explicit TensorData(Value value) : value_(std::move(value)) {}

  static const detail::Extents& known(const char* op, const PartialShape& shape) {
    if (!shape.is_fully_known()) {
      detail::fail<ShapeError>("{}: the shape must be fully known, but is {}", op, shape);
    }
    return detail::Access::value(shape);
  }

  Value value_;
};

template <class T, class S>
TensorData(Tensor<T, S>) -> TensorData<T>;

}  // namespace tfdsl
