#pragma once

// What the decoders of images share.

#include <array>
#include <csetjmp>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "tfdsl/core/value.hpp"
#include "tfdsl/io/limits.hpp"
#include "tfdsl/io/source.hpp"

namespace tfdsl::detail {

/// [height, width, channels].
using Pixels = Value<std::uint8_t, Cpu>;

/// A C library reports an error by a call that must not return, and cannot be trusted to let an
/// exception through. So that call jumps back to `guarded`.
class ImageDecoder {
 public:
  ImageDecoder(const SourceFile& file, std::string_view content, const io::Limits& limits)
      : bytes(content), file_(file), limits_(limits) {}
  ImageDecoder(const ImageDecoder&) = delete;
  ImageDecoder& operator=(const ImageDecoder&) = delete;

  // NOLINTBEGIN(modernize-avoid-setjmp-longjmp)
  [[noreturn]] void give_up(std::string_view reason, std::size_t offset) {
    length_ = reason.copy(reason_.data(), reason_.size());
    offset_ = offset;
    std::longjmp(back_, 1);
  }

  /// `calls` holds nothing that has a destructor.
  template <class Calls>
  [[gnu::noinline]] void guarded(const Calls& calls) {
    if (setjmp(back_) != 0) file_.refuse_at(offset_, {reason_.data(), length_});
    calls();
  }
  // NOLINTEND(modernize-avoid-setjmp-longjmp)

  [[nodiscard]] Pixels make_room(std::uint64_t height, std::uint64_t width, int channels,
                                 std::size_t offset) const {
    if (height * width > limits_.max_image_pixels) {
      file_.refuse_at(
          offset,
          fmt::format("its {} by {} pixels are past the limit of {} (Limits::max_image_pixels)",
                      width, height, limits_.max_image_pixels));
    }
    return Pixels::make(file_.op(), extents_of(height, width, channels));
  }

  std::string_view bytes;

 private:
  const SourceFile& file_;
  const io::Limits& limits_;
  std::jmp_buf back_{};
  std::array<char, 200> reason_{};
  std::size_t length_ = 0;
  std::size_t offset_ = 0;
};

}  // namespace tfdsl::detail
