#pragma once

#include <png.h>

#include <cstddef>
#include <new>

#include "tfdsl/io/image/orientation.hpp"

namespace tfdsl::detail {

class PngDecoder : ImageDecoder {
 public:
  using ImageDecoder::ImageDecoder;
  ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Pixels read_rgb() {
    guarded([this] { read_header(); });
    const Pixels pixels =
        make_room(png_get_image_height(png_, info_), png_get_image_width(png_, info_), 3, offset_);
    guarded([&] {
      const int passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
      for (Index row = 0; row < passes * pixels.extents[0]; ++row) {
        png_read_row(png_, pixels.writable() + row % pixels.extents[0] * pixels.extents.count(1, 3),
                     nullptr);
      }
      png_read_end(png_, info_);
    });
    png_bytep exif = nullptr;
    png_uint_32 size = 0;
    png_get_eXIf_1(png_, info_, &size, &exif);
    return upright(pixels, orientation_in({reinterpret_cast<const char*>(exif), size}));
  }

 private:
  static void on_error(png_structp png, const char* message) {
    auto& self = *static_cast<PngDecoder*>(png_get_error_ptr(png));
    self.give_up(message, self.offset_);
  }

  static void on_read(png_structp png, png_bytep to, std::size_t count) {
    auto& self = *static_cast<PngDecoder*>(png_get_io_ptr(png));
    if (count > self.bytes.size() - self.offset_)
      self.give_up("it is truncated", self.bytes.size());
    self.offset_ += self.bytes.copy(reinterpret_cast<char*>(to), count, self.offset_);
    // libpng would allocate all that a chunk claims.
    if ((png_get_io_state(png) & PNG_IO_MASK_LOC) == PNG_IO_CHUNK_HDR &&
        png_get_uint_32(to) > self.bytes.size() - self.offset_) {
      self.give_up("it is truncated within a chunk", self.offset_ - count);
    }
  }

  void read_header() {
    png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error,
                                  [](png_structp, const char*) {});
    info_ = png_create_info_struct(png_);
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_read_fn(png_, this, on_read);
    // Text and colour profiles are passed over unread, since they may be compressed.
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_AS_DEFAULT,
                                reinterpret_cast<png_const_bytep>("eXIf"), 1);
    png_read_info(png_, info_);
    png_set_expand(png_);
    png_set_scale_16(png_);
    png_set_strip_alpha(png_);
    png_set_gray_to_rgb(png_);
  }

  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  std::size_t offset_ = 0;
};

}  // namespace tfdsl::detail
