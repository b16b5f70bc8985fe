#pragma once

// Images as TensorFlow's ImageSummary makes them, pixel for pixel.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "tfdsl/io/proto/summary.hpp"
#include "tfdsl/types/non_finite.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail {
io::Summary::Image encode_png(std::span<const std::uint8_t> pixels, const Extents& sizes);
}  // namespace tfdsl::detail
#else
#include "tfdsl/io/image/png_encoder.hpp"
#endif

namespace tfdsl {
namespace io {

/// The dtypes that `image_summary` takes. It scales floats to [0, 255], and keeps `uint8` as it is.
using ImageTypes = TypeList<std::uint8_t, float, float16, double>;

/// Options of `image_summary` and `SummaryWriter::images`, with TensorFlow's defaults.
struct ImageOptions {
  /// At most this many images are written, from the start of the batch. Less than 1 is a
  /// `ValueError`.
  int max_images = 3;
  /// For a pixel with a channel that is not finite. It is cut to the number of channels.
  std::array<std::uint8_t, 4> bad_color = {255, 0, 0, 255};
};

}  // namespace io

namespace detail {

constexpr bool is_channel_count(Index size) { return size == 1 || size == 3 || size == 4; }

template <class S>
inline constexpr bool is_image_batch =
    S::rank == 4 && (!is_static_code(codes<S>.back()) || is_channel_count(codes<S>.back()));

/// It rounds where TensorFlow's Linux build does. Rounding elsewhere moves some pixels by one.
template <class T>
T scaled_pixel(T x, T scale, T offset) {
  if constexpr (is_half<T>) {
    return static_cast<T>(x * scale) + offset;
  } else {
    return fused_multiply_add(x, scale, offset);
  }
}

template <class T>
std::vector<std::uint8_t> scaled_pixels(std::span<const T> image, std::size_t channels,
                                        const io::ImageOptions& options) {
  const auto is_good = [&](std::size_t i) {
    const auto is_finite = [](T x) { return holds_finite(static_cast<Compute<T>>(x)); };
    return std::ranges::all_of(image.subspan(i - i % channels, channels), is_finite);
  };
  float low = std::numeric_limits<float>::max();
  float high = -low;
  for (std::size_t i = 0; i < image.size(); ++i) {
    if (!is_good(i)) continue;
    low = std::min(low, static_cast<float>(image[i]));
    high = std::max(high, static_cast<float>(image[i]));
  }
  const float reach = low < 0 ? std::max(-low, std::abs(high)) : high;
  const float range = low < 0 ? 127 : 255;
  const auto scale = static_cast<T>(reach < 1e-6F ? 0 : range / reach);
  const auto offset = static_cast<T>(low < 0 ? 128 : 0);
  std::vector<std::uint8_t> pixels(image.size());
  for (std::size_t i = 0; i < image.size(); ++i) {
    pixels[i] = is_good(i) ? cpu::convert<std::uint8_t>(scaled_pixel(image[i], scale, offset))
                           : options.bad_color.at(i % channels);
  }
  return pixels;
}

}  // namespace detail

namespace io {

/// [images, height, width, channels], with 1, 3 or 4 channels.
template <class S>
concept ImageBatch = detail::is_image_batch<S>;

/// The first `max_images` images, tagged `tag/image` if that is 1, and otherwise `tag/image/0` and
/// so on. `uint8` stays as it is. Each image of floats is scaled by itself: its largest value
/// becomes 255; or if any is negative, 0 becomes 128 and the largest magnitude 127 from there.
template <OneOf<ImageTypes> T, ImageBatch S>
Summary image_summary(const std::string& tag, const Tensor<T, S>& images,
                      const ImageOptions& options = {}) {
  using namespace detail;
  const Extents& sizes = Access::value(images).extents;
  if (options.max_images < 1) {
    fail<ValueError>("image_summary: max_images must be positive, not {}", options.max_images);
  }
  if (!is_channel_count(sizes[3]) || sizes.count(1, 3) == 0 ||
      sizes.count(1, 3) >= Index{1} << 29U) {
    fail<ShapeError>(
        "image_summary: an image must have 1, 3 or 4 channels, and from 1 to 2^29 pixels: {}",
        Sizes{sizes});
  }
  Summary summary;
  const auto size = static_cast<std::size_t>(sizes.count(1, 4));
  for (std::size_t i = 0; std::cmp_less(i, std::min<Index>(sizes[0], options.max_images)); ++i) {
    const auto image = images.values().subspan(i * size, size);
    auto& value = summary.values.emplace_back();
    value.tag = options.max_images == 1 ? tag + "/image" : fmt::format("{}/image/{}", tag, i);
    if constexpr (std::is_same_v<T, std::uint8_t>) {
      value.content = encode_png(image, sizes);
    } else {
      value.content =
          encode_png(scaled_pixels(image, static_cast<std::size_t>(sizes[3]), options), sizes);
    }
  }
  return summary;
}

}  // namespace io
}  // namespace tfdsl
