#pragma once

#include <zlib.h>

#include <algorithm>
#include <cstddef>
#include <new>
#include <span>

#include "tfdsl/io/streams/bytes.hpp"

namespace tfdsl::detail {

/// What surrounds deflated data. Each is zlib's `windowBits` for it.
enum class Wrapping { none = 0, gzip = 15 + 16, zlib = 15, bare = -15 };

/// Inflates or deflates.
class ZlibStream {
 public:
  enum class Way { inflate, deflate };

  ZlibStream(Way way, Wrapping wrapping) : way_(way) {
    const int bits = static_cast<int>(wrapping);
    const int status = way == Way::inflate ? inflateInit2(&stream_, bits)
                                           : deflateInit2(&stream_, Z_DEFAULT_COMPRESSION,
                                                          Z_DEFLATED, bits, 8, Z_DEFAULT_STRATEGY);
    if (status != Z_OK) throw std::bad_alloc();
  }
  ZlibStream(const ZlibStream&) = delete;
  ZlibStream& operator=(const ZlibStream&) = delete;
  ~ZlibStream() { way_ == Way::inflate ? inflateEnd(&stream_) : deflateEnd(&stream_); }

  /// Moves `from` past what it took and `to` past what it gave, and returns zlib's status.
  int run(Bytes& from, std::span<std::byte>& to, int flush = Z_NO_FLUSH) {
    constexpr std::size_t most = std::size_t{1} << 30U;
    const auto offered = static_cast<uInt>(std::min(from.size(), most));
    const auto room = static_cast<uInt>(std::min(to.size(), most));
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<std::byte*>(from.data()));
    stream_.avail_in = offered;
    stream_.next_out = reinterpret_cast<Bytef*>(to.data());
    stream_.avail_out = room;
    const int status =
        way_ == Way::inflate ? ::inflate(&stream_, flush) : ::deflate(&stream_, flush);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    from = from.subspan(offered - stream_.avail_in);
    to = to.subspan(room - stream_.avail_out);
    return status;
  }

  /// Ready to inflate another member.
  void restart() { inflateReset(&stream_); }

  [[nodiscard]] const char* message() const {
    return stream_.msg != nullptr ? stream_.msg : "invalid data";
  }

 private:
  Way way_;
  z_stream stream_{};
};

}  // namespace tfdsl::detail
