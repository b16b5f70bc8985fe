#pragma once

// A camera stores pixels as its sensor lay, and says in Exif data how to turn them.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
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

/// A view of RGB pixels. It is a plain loop, so that the compiled formats hold no backend kernel.
inline Pixels copy_pixels(const Pixels& stored, const Layout& view) {
  constexpr Index rgb = 3;
  const Index width = view.extents[1];
  const Index step = view.strides[1];
  // The rows that a narrow band of a turned image comes from stay in the cache.
  const Index band = step == rgb || step == -rgb ? width : 64;
  Pixels copy = Pixels::make("load_image", view.extents);
  for (Index first = 0; first < width; first += band) {
    const Index count = std::min(band, width - first);
    for (Index row = 0; row < view.extents[0]; ++row) {
      const std::uint8_t* from = stored.data() + view.offset + row * view.strides[0] + first * step;
      std::uint8_t* to = copy.writable() + (row * width + first) * rgb;
      for (Index i = 0; i < count; ++i) std::memcpy(to + i * rgb, from + i * step, rgb);
    }
  }
  return copy;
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
  return copy_pixels(stored, view);
}

}  // namespace tfdsl::detail
