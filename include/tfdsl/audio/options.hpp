#pragma once

#include <cstdint>
#include <optional>

namespace tfdsl::audio {

/// A file that is past one of these is refused with a `FormatError`.
struct Limits {
  /// The largest file, which is read into memory whole. The default is 8 GiB.
  std::uint64_t max_bytes = std::uint64_t{8} << 30U;
  /// Frames times channels, which take 4 bytes each. The default is 3 hours in stereo at 48 kHz.
  std::uint64_t max_samples = std::uint64_t{1} << 30U;
};

/// The file formats that `save` writes. FLAC cannot hold `Encoding::float32`.
enum class Format { wav, flac };

/// How a file holds each sample.
enum class Encoding { int16, int24, float32 };

/// How `save` writes a file. By default it has 16-bit samples, in the format of its extension.
struct SaveOptions {
  /// The type of each sample in the file. Only WAV can hold `float32`.
  Encoding encoding = Encoding::int16;
  /// By default, what the path's extension says.
  std::optional<Format> format = {};
};

}  // namespace tfdsl::audio
