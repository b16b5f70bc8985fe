#pragma once

// A camera stores pixels as its sensor lay, and says in Exif data how to turn them.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "tfdsl/io/image/decoder.hpp"

namespace tfdsl::detail {

/// From 1 to 8, as TIFF's tag 274. As in any viewer, data that is damaged leaves it at 1.
inline int orientation_in(std::string_view tiff) {
  const bool is_big_endian = tiff.starts_with("MM");
  const auto number = [&](std::uint64_t offset, std::size_t size) {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < size && offset + size <= tiff.size(); ++i) {
      value = value << 8U |
              static_cast<unsigned char>(tiff[offset + (is_big_endian ? i : size - 1 - i)]);
    }
    return value;
  };
  const std::uint64_t directory = number(4, 4);
  for (std::uint64_t i = 0; number(2, 2) == 42 && i < number(directory, 2); ++i) {
    const std::uint64_t entry = directory + 2 + 12 * i;
    const std::uint64_t value = number(entry + 8, number(entry + 2, 2) == 3 ? 2 : 4);
    if (number(entry, 2) == 274 && value >= 1 && value <= 8) return static_cast<int>(value);
  }
  return 1;
}

inline Pixels upright(const Pixels& stored, int orientation) {
  if (orientation == 1) return stored;
  Layout view = row_major(stored.extents);
  if (orientation > 4) {
    std::swap(view.extents[0], view.extents[1]);
    std::swap(view.strides[0], view.strides[1]);
  }
  if (orientation % 4 == 2 || orientation % 4 == 3) flip(view, 1);
  if (orientation % 4 == 3 || orientation % 4 == 0) flip(view, 0);
  return stored.copy_of("load_image", view);
}

}  // namespace tfdsl::detail
