#pragma once

#include <png.h>

#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/proto/summary.hpp"

namespace tfdsl::detail {

/// `sizes` are [images, height, width, channels].
TFDSL_ENTRY_POINT io::Summary::Image encode_png(std::span<const std::uint8_t> pixels,
                                                const Extents& sizes) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.height = static_cast<png_uint_32>(sizes[1]);
  png.width = static_cast<png_uint_32>(sizes[2]);
  png.format =
      (sizes[3] > 1 ? PNG_FORMAT_FLAG_COLOR : 0) | (sizes[3] == 4 ? PNG_FORMAT_FLAG_ALPHA : 0);
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0) {
    fail<ValueError>("image_summary: {} cannot be written as PNG: {}", Sizes{sizes},
                     &png.message[0]);
  }
  bytes.resize(size);
  return {static_cast<int>(sizes[1]), static_cast<int>(sizes[2]), static_cast<int>(sizes[3]),
          std::move(bytes)};
}

}  // namespace tfdsl::detail
