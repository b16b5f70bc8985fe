#pragma once

// The elements of tensors whose dtype is a run-time value, to and from the bytes of a file.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "tfdsl/core/any_tensor.hpp"
#include "tfdsl/io/streams/bytes.hpp"
#include "tfdsl/storage/layout.hpp"
#include "tfdsl/types/non_finite.hpp"

namespace tfdsl {
namespace io {

/// Tensors of any dtype and shape, sorted by name, as in an .npz or a safetensors file.
using NamedTensors = std::map<std::string, AnyTensor, std::less<>>;

}  // namespace io

namespace detail {

/// A tensor's dtype and sizes, as a file states them.
struct Declared {
  DataType dtype = DataType::invalid;
  Extents extents;

  /// Whether a tensor can have these sizes. An empty axis does not excuse the others.
  [[nodiscard]] bool is_possible() const {
    Index room = max_elements;
    for (const Index size : extents) room = size < 0 ? 0 : room / std::max<Index>(size, 1);
    return room > 0;
  }

  /// Only if it `is_possible`.
  [[nodiscard]] std::uint64_t count() const { return static_cast<std::uint64_t>(extents.count()); }
  [[nodiscard]] std::uint64_t bytes() const { return count() * element_size(dtype); }

  [[nodiscard]] std::string text() const {
    return fmt::format("{} {}", dtype, Sizes{extents, true});
  }

  /// Why it is not what `wanted` allows, whose sizes are codes. Empty if it is.
  [[nodiscard]] std::string mismatch(const Declared& wanted) const {
    if (wanted.dtype == DataType::invalid ||
        (dtype == wanted.dtype && can_match(extents, wanted.extents))) {
      return {};
    }
    return fmt::format("expected {}, found {}", wanted.text(), text());
  }

  /// A tensor whose plain elements are unset.
  [[nodiscard]] Array make(const char* op) const {
    return visit<ValueTypes>(
        [&]<class T>(std::type_identity<T>) -> Array { return Value<T, Cpu>::make(op, extents); },
        dtype);
  }

  static Declared of(const Array& array) { return {array.buffer->dtype, array.extents}; }
};

inline std::string rank_past_limit() {
  return fmt::format("its rank is past the limit of {}", max_rank);
}

template <class X>
inline constexpr Declared declared_by{data_type<typename X::value_type>,
                                      codes<typename X::shape_type>};

inline AnyTensor any_tensor(const Array& array) { return {array.buffer->dtype, array}; }

inline std::span<std::byte> elements_of(const Array& array) {
  auto* const first = static_cast<std::byte*>(array.bytes());
  return {first, static_cast<std::size_t>(Declared::of(array).bytes())};
}

inline std::span<std::string> strings_of(const Array& array) {
  return {static_cast<std::string*>(array.bytes()),
          static_cast<std::size_t>(array.extents.count())};
}

/// `float32` for `complex64`, and so on. Any other dtype stays as it is.
constexpr DataType part_type(DataType dtype) {
  if (dtype == DataType::complex64) return DataType::float32;
  return dtype == DataType::complex128 ? DataType::float64 : dtype;
}

template <class Types>
constexpr bool is_dtype_in(DataType dtype) {
  return std::ranges::count(from_tensor_types<Types>(), dtype) > 0;
}

constexpr bool is_plain_type(DataType dtype) { return is_dtype_in<PlainTypes>(dtype); }

constexpr bool is_complex_type(DataType dtype) { return part_type(dtype) != dtype; }

/// Holds every real dtype exactly, where it is wider than `double`.
using Exact = long double;

inline Exact real_at(DataType dtype, const void* elements, std::size_t position = 0) {
  return visit<RealTypes, bool>(
      [&]<class T>(std::type_identity<T>) {
        return static_cast<Exact>(
            static_cast<Compute<T>>(static_cast<const T*>(elements)[position]));
      },
      dtype);
}

/// Floats are rounded, and integers saturate. Returns false for a value that changes by more than
/// rounding.
inline bool set_real(DataType dtype, void* elements, std::size_t position, Exact value) {
  const bool is_finite = holds_finite(static_cast<double>(value));
  return visit<RealTypes, bool>(
      [&]<class T>(std::type_identity<T>) {
        T& element = static_cast<T*>(elements)[position];
        if constexpr (std::is_integral_v<T>) {
          using Limits = std::numeric_limits<T>;
          const bool is_inside = is_finite && value >= Limits::lowest() &&
                                 value < static_cast<Exact>(Limits::max()) + 1;
          const T nearest = value > 0 ? Limits::max() : Limits::lowest();
          element = is_inside ? static_cast<T>(value) : nearest;
          return is_inside && static_cast<Exact>(element) == value;
        } else {
          element = static_cast<T>(value);
          return !is_finite || holds_finite(static_cast<Compute<T>>(element));
        }
      },
      dtype);
}

/// Between two integer dtypes, whose values `Exact` may not hold. Returns whether the value fits.
inline bool copy_integer(DataType from_dtype, const void* from, DataType to_dtype, void* to,
                         std::size_t position) {
  const auto bits_and_sign = [](auto value) {
    return std::pair(static_cast<std::uint64_t>(value), std::cmp_less(value, 0));
  };
  const auto given = visit<IntegerTypes>(
      [&]<class T>(std::type_identity<T>) {
        return bits_and_sign(static_cast<const T*>(from)[position]);
      },
      from_dtype);
  return visit<IntegerTypes>(
      [&]<class T>(std::type_identity<T>) {
        return bits_and_sign(static_cast<T*>(to)[position] = static_cast<T>(given.first)) == given;
      },
      to_dtype);
}

/// `f(place in the view's buffer, place in the run)`, both in bytes, for a run of a view's
/// elements.
template <class F>
void for_each_in_view(const Layout& view, std::size_t width, std::size_t first, std::size_t count,
                      F f) {
  const Layout simple = collapse(view);
  Cursor cursor(simple, static_cast<Index>(first));
  for (std::size_t i = 0; i < count; ++i, cursor.advance(1)) {
    f(cursor.offset() * static_cast<Index>(width), i * width);
  }
}

inline bool is_in_order(const Layout& view) { return collapse(view).strides == extents_of(1); }

/// How many elements are converted or reordered at a time.
inline constexpr std::size_t block_elements = std::size_t{1} << 13U;

/// Hands `write` the bytes of a view of `elements`, in the view's row-major order.
inline void write_elements(const std::byte* elements, std::size_t width, const Layout& view,
                           const std::function<void(Bytes)>& write) {
  const auto total = static_cast<std::size_t>(view.extents.count());
  if (is_in_order(view)) return write({elements, total * width});
  std::vector<std::byte> block;
  for (std::size_t first = 0; first < total; first += block_elements) {
    const std::size_t count = std::min(block_elements, total - first);
    block.resize(count * width);
    for_each_in_view(view, width, first, count, [&](Index from, std::size_t to) {
      std::memcpy(&block[to], elements + from, width);
    });
    write(block);
  }
}

}  // namespace detail
}  // namespace tfdsl
