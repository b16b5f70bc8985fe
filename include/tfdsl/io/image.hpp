#pragma once

#include <cstdint>

#include "tfdsl/core/tensor.hpp"
#include "tfdsl/io/limits.hpp"
#include "tfdsl/io/source.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail {
Value<std::uint8_t, Cpu> read_image(const io::Source& source, int channels,
                                    const io::Limits& limits);
}  // namespace tfdsl::detail
#else
#include "tfdsl/io/image/image_file.hpp"
#endif

namespace tfdsl::io {

/// A JPEG or PNG image as [height, width, Channels], RGB or grey, turned upright as its Exif data
/// says. Transparency and colour profiles are dropped.
template <int Channels = 3>
  requires(Channels == 1 || Channels == 3)
Tensor<std::uint8_t, Shape<dynamic, dynamic, Channels>> load_image(const Source& source,
                                                                   const Limits& limits = {}) {
  return detail::Access::tensor<Shape<dynamic, dynamic, Channels>>(
      detail::read_image(source, Channels, limits));
}

}  // namespace tfdsl::io
