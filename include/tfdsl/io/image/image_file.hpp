#pragma once

// Reads an image of either format.

#include <cstdint>
#include <string>

#include "tfdsl/io/entry_point.hpp"
#include "tfdsl/io/image/jpeg.hpp"
#include "tfdsl/io/image/png.hpp"
#include "tfdsl/io/streams/input_stream.hpp"

namespace tfdsl::detail {

inline Pixels read_rgb(const io::Source& source, const io::Limits& limits) {
  const SourceFile file("load_image", source);
  const std::string bytes = InputStream(file).read_rest(limits);
  if (bytes.starts_with("\xFF\xD8")) return JpegDecoder(file, bytes, limits).read_rgb();
  if (bytes.starts_with("\x89PNG")) return PngDecoder(file, bytes, limits).read_rgb();
  file.refuse_at(0, "it is not a JPEG or PNG image: " + first_bytes(bytes));
}

/// The luma of ITU-R BT.601, with weights in 65536ths.
inline Pixels grey_of(const Pixels& colours) {
  Pixels grey = Pixels::make("load_image", colours.extents.with(2, 1));
  const std::uint8_t* rgb = colours.data();
  for (Index i = 0; i < grey.extents.count(); ++i, rgb += 3) {
    grey.writable()[i] = static_cast<std::uint8_t>(
        (19595 * rgb[0] + 38470 * rgb[1] + 7471 * rgb[2] + 32768) / 65536);
  }
  return grey;
}

TFDSL_ENTRY_POINT Pixels read_image(const io::Source& source, int channels,
                                    const io::Limits& limits) {
  const Pixels colours = read_rgb(source, limits);
  return channels == 1 ? grey_of(colours) : colours;
}

}  // namespace tfdsl::detail
