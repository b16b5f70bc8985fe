#pragma once

// clang-format off
#include <cstdio>  // jpeglib.h needs it first.
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "tfdsl/io/image/orientation.hpp"

namespace tfdsl::detail {

class JpegDecoder : ImageDecoder {
 public:
  using ImageDecoder::ImageDecoder;
  ~JpegDecoder() { jpeg_destroy_decompress(&jpeg_); }

  Pixels read_rgb() {
    guarded([this] { read_header(); });
    const bool is_ink = jpeg_.out_color_space == JCS_CMYK;
    const Pixels pixels =
        make_room(jpeg_.image_height, jpeg_.image_width, is_ink ? 4 : 3, offset());
    guarded([&] {
      jpeg_start_decompress(&jpeg_);
      while (jpeg_.output_scanline < jpeg_.output_height) {
        JSAMPROW row = pixels.writable() + jpeg_.output_scanline * pixels.extents.count(1, 3);
        jpeg_read_scanlines(&jpeg_, &row, 1);
      }
    });
    return upright(is_ink ? light_from(pixels) : pixels, orientation());
  }

 private:
  /// Each scan of a progressive file is a pass over the image, and can be a few bytes long.
  static constexpr int max_scans = 100;

  static JpegDecoder& owner(j_common_ptr jpeg) {
    return *static_cast<JpegDecoder*>(jpeg->client_data);
  }

  static void on_error(j_common_ptr jpeg) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    jpeg->err->format_message(jpeg, message.data());
    if (jpeg->err->msg_code == JWRN_JPEG_EOF)
      owner(jpeg).give_up("it is truncated", owner(jpeg).bytes.size());
    owner(jpeg).give_up(message.data(), owner(jpeg).offset());
  }

  /// After most warnings libjpeg makes pixels up. These others are the quirks of real encoders.
  static void on_message(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
        code != JWRN_ADOBE_XFORM && code != JWRN_NOT_SEQUENTIAL) {
      on_error(jpeg);
    }
  }

  static void on_progress(j_common_ptr jpeg) {
    JpegDecoder& self = owner(jpeg);
    if (self.jpeg_.input_scan_number > max_scans)
      self.give_up("it is past the limit of 100 scans", self.offset());
  }

  void read_header() {
    jpeg_.err = jpeg_std_error(&errors_);
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
    jpeg_.client_data = this;
    jpeg_create_decompress(&jpeg_);
    progress_.progress_monitor = on_progress;
    jpeg_.progress = &progress_;
    jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes.data()),
                 static_cast<unsigned long>(bytes.size()));
    jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(&jpeg_, TRUE);
    if (jpeg_.out_color_space != JCS_CMYK) jpeg_.out_color_space = JCS_RGB;
  }

  [[nodiscard]] std::size_t offset() const {
    return jpeg_.src == nullptr ? 0 : bytes.size() - jpeg_.src->bytes_in_buffer;
  }

  [[nodiscard]] int orientation() const {
    for (const auto* marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (take_prefix(data, {"Exif\0\0", 6})) return orientation_in(data);
    }
    return 1;
  }

  /// Files hold 255 for no ink, as Photoshop writes them.
  static Pixels light_from(const Pixels& inks) {
    Pixels light = Pixels::make("load_image", inks.extents.with(2, 3));
    const std::uint8_t* from = inks.data();
    for (Index i = 0; i < light.extents.count(); i += 3, from += 4) {
      for (int c = 0; c < 3; ++c)
        light.writable()[i + c] = static_cast<std::uint8_t>((from[c] * from[3] + 127) / 255);
    }
    return light;
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
};

}  // namespace tfdsl::detail
