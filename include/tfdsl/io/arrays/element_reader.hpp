#pragma once

// From the elements of a file to those of a tensor, in another dtype or order if need be. It works
// on blocks that stay in the cache, and writes each element of the tensor once.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "tfdsl/io/elements.hpp"

namespace tfdsl::detail {

/// `to[i] = widened(from[i])`, from 16 bits to 32.
template <class Widened>
void widen_each(const std::byte* __restrict from, std::byte* __restrict to, std::size_t count,
                Widened widened) {
  const auto widen = [=](std::size_t i) {
    std::uint16_t code = 0;
    std::memcpy(&code, from + i * sizeof code, sizeof code);
    const auto value = widened(code);
    std::memcpy(to + i * sizeof value, &value, sizeof value);
  };
  // At -O2, g++ vectorises only a loop whose length it knows.
  constexpr std::size_t step = 64;
  std::size_t i = 0;
  for (; i + step <= count; i += step) {
    for (std::size_t k = 0; k < step; ++k) widen(i + k);
  }
  for (; i < count; ++i) widen(i);
}

/// The value of each of the 65,536 codes.
inline const float* float16_values() {
  static const std::vector<float> values = [] {
    std::vector<float> all(std::size_t{1} << 16U);
    for (std::uint16_t code = 0; float& value : all) value = half_value<float16>(code++);
    return all;
  }();
  return values.data();
}

/// Both dtypes are complex, or neither is. It stops at a value that does not fit, and returns it.
inline std::optional<Exact> convert_elements(DataType from_dtype, const std::byte* from,
                                             DataType to_dtype, std::byte* to, std::size_t count) {
  if (from_dtype == DataType::bfloat16 && to_dtype == DataType::float32) {
    widen_each(from, to, count, [](std::uint32_t code) { return code << 16U; });
  } else if (from_dtype == DataType::float16 && to_dtype == DataType::float32) {
    widen_each(from, to, count,
               [values = float16_values()](std::uint16_t code) { return values[code]; });
  } else if (is_dtype_in<IntegerTypes>(from_dtype) && is_dtype_in<IntegerTypes>(to_dtype)) {
    for (std::size_t i = 0; i < count; ++i)
      if (!copy_integer(from_dtype, from, to_dtype, to, i)) return real_at(from_dtype, from, i);
  } else {
    for (std::size_t i = 0; i < count * (is_complex_type(to_dtype) ? 2 : 1); ++i) {
      const Exact value = real_at(part_type(from_dtype), from, i);
      if (!set_real(part_type(to_dtype), to, i, value)) return value;
    }
  }
  return std::nullopt;
}

/// The side of the tiles in which a matrix is transposed.
inline constexpr std::size_t transposed_tile = 16;

/// `to[column * stride + row] = from[row * columns + column]`, for elements of `Width` bytes. A
/// tile is first copied whole, since rows that are a power of two apart evict each other.
template <std::size_t Width>
void place_transposed(const std::byte* from, std::size_t rows, std::size_t columns, std::byte* to,
                      std::size_t stride) {
  constexpr std::size_t side = transposed_tile;
  const auto place_tile = [=](std::size_t row, std::size_t column, auto height, auto width) {
    std::byte tile[side][side][Width];
    for (std::size_t i = 0; i < height; ++i) {
      std::memcpy(tile[i], from + ((row + i) * columns + column) * Width, width * Width);
    }
    for (std::size_t j = 0; j < width; ++j) {
      std::byte* const run = to + ((column + j) * stride + row) * Width;
      const std::size_t count = height;
#pragma GCC unroll 16
      for (std::size_t i = 0; i < count; ++i) std::memcpy(run + i * Width, tile[i][j], Width);
    }
  };
  constexpr std::integral_constant<std::size_t, side> whole;
  for (std::size_t column = 0; column < columns; column += side) {
    for (std::size_t row = 0; row < rows; row += side) {
      if (row + side <= rows && column + side <= columns) {
        place_tile(row, column, whole, whole);
      } else {
        place_tile(row, column, std::min(side, rows - row), std::min(side, columns - column));
      }
    }
  }
}

/// Puts blocks of consecutive elements in their places in a view.
class Placement {
 public:
  Placement(const Array& to, const Layout& view)
      : view_(collapse(view)),
        width_(element_size(to.buffer->dtype)),
        elements_(elements_of(to).data()),
        columns_(static_cast<std::size_t>(view_.extents.back())),
        is_transposed_(view_.extents.rank == 2 && view_.strides[0] == 1 &&
                       columns_ <= transposed_block && (width_ == 2 || width_ == 4)) {}

  /// How many elements `place` takes, except at the end.
  [[nodiscard]] std::size_t block_size() const {
    if (!is_transposed_) return block_elements;
    return round_up_bytes(transposed_block / columns_, transposed_tile) * columns_;
  }

  /// Where the view's element `position` lies, if all its elements are consecutive; or else null.
  [[nodiscard]] std::byte* consecutive_from(std::size_t position) const {
    return is_in_order(view_) ? at(position) : nullptr;
  }

  void place(const std::byte* block, std::size_t first, std::size_t count) const {
    if (is_transposed_) {
      (width_ == 2 ? place_transposed<2>
                   : place_transposed<4>)(block, count / columns_, columns_, at(first / columns_),
                                          static_cast<std::size_t>(view_.strides[1]));
      return;
    }
    Cursor cursor(view_, static_cast<Index>(first));
    for (auto left = static_cast<Index>(count); left > 0;) {
      const Index run = view_.strides.back() == 1 ? cursor.run(left) : 1;
      const std::size_t bytes = static_cast<std::size_t>(run) * width_;
      std::memcpy(elements_ + cursor.offset() * static_cast<Index>(width_), block, bytes);
      block += bytes;
      left -= run;
      cursor.advance(run);
    }
  }

 private:
  /// In elements, as stored and as converted, it fits the second-level cache.
  static constexpr std::size_t transposed_block = std::size_t{1} << 16U;

  /// That many positions along an axis whose stride is 1.
  [[nodiscard]] std::byte* at(std::size_t position) const {
    return elements_ + (static_cast<std::size_t>(view_.offset) + position) * width_;
  }

  Layout view_;
  std::size_t width_;
  std::byte* elements_;
  std::size_t columns_;
  bool is_transposed_;
};

/// Reads plain elements as a file holds them.
struct ElementReader {
  /// Fills its argument with the next bytes, or throws.
  std::function<void(std::span<std::byte>)> read;
  DataType dtype;
  bool is_big_endian = false;

  /// Fills `view` of the new tensor `to`, in the view's row-major order. Both dtypes are complex,
  /// or neither is. It stops at a value that does not fit, and returns it.
  // NOLINTNEXTLINE(modernize-use-nodiscard): within one dtype all values fit
  std::optional<Exact> read_into(const Array& to, const Layout& view) const {
    const auto total = static_cast<std::size_t>(view.extents.count());
    if (total == 0) return std::nullopt;
    const DataType wanted = to.buffer->dtype;
    const Placement placement(to, view);
    const bool is_consecutive = placement.consecutive_from(0) != nullptr;
    if (wanted == dtype && is_consecutive) {
      read_native({placement.consecutive_from(0), total * element_size(dtype)});
      return std::nullopt;
    }
    const std::size_t step = std::min(placement.block_size(), total);
    std::vector<std::byte> stored(step * element_size(dtype));
    std::vector<std::byte> cast(wanted == dtype || is_consecutive ? 0
                                                                  : step * element_size(wanted));
    for (std::size_t first = 0; first < total; first += step) {
      const std::size_t count = std::min(step, total - first);
      read_native(std::span(stored).first(count * element_size(dtype)));
      std::byte* block = stored.data();
      if (wanted != dtype) {
        block = is_consecutive ? placement.consecutive_from(first) : cast.data();
        if (auto misfit = convert_elements(dtype, stored.data(), wanted, block, count))
          return misfit;
      }
      if (!is_consecutive) placement.place(block, first, count);
    }
    return std::nullopt;
  }

 private:
  void read_native(std::span<std::byte> bytes) const {
    read(bytes);
    const std::size_t width = element_size(part_type(dtype));
    for (std::size_t i = 0; is_big_endian && width > 1 && i < bytes.size(); i += width) {
      std::ranges::reverse(bytes.subspan(i, width));
    }
    if (dtype != DataType::boolean) return;
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(byte != std::byte{0});
  }
};

}  // namespace tfdsl::detail
