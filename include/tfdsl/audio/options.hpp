#pragma once

#include <cstdint>
#include <optional>

namespace tfdsl::audio {

/// A file that is past one of these is refused with a `FormatError`.
struct Limits {
  std::uint64_t max_bytes = std::uint64_t{8} << 30U;
  /// Frames times channels, which take 4 bytes each. The default is 3 hours in stereo at 48 kHz.
  std::uint64_t max_samples = std::uint64_t{1} << 30U;
};

enum class Format { wav, flac };

/// How a file holds each sample.
enum class Encoding { int16, int24, float32 };

struct SaveOptions {
  Encoding encoding = Encoding::int16;
  /// By default, what the path's extension says.
  std::optional<Format> format = {};
};

}  // namespace tfdsl::audio
