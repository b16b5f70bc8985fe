#pragma once

#include <cstdint>
#include <optional>

namespace tfdsl::audio {

/// A file that is past one of these is refused with a `FormatError`.
struct Limits {
  /// The largest file, which is read into memory whole. The default is 8 GiB, or in a 32-bit
  /// program 1 GiB.
  std::uint64_t max_bytes = std::uint64_t{sizeof(void*) > 4 ? 8 : 1} << 30U;
  /// Frames times channels, which take 4 bytes each. The default is 3 hours in stereo at 48 kHz, or
  /// in a 32-bit program an eighth of that.
  std::uint64_t max_samples = std::uint64_t{1} << (sizeof(void*) > 4 ? 30U : 27U);
};

/// The file formats that `save` writes.
enum class Format {
  wav,   ///< Without compression.
  flac,  ///< Compressed without loss. It cannot hold `Encoding::float32`.
};

/// How a file holds each sample.
enum class Encoding {
  int16,    ///< As an integer of 16 bits.
  int24,    ///< As an integer of 24 bits.
  float32,  ///< As a `float`.
};

/// How `save` writes a file. By default it has 16-bit samples, in the format of its extension.
struct SaveOptions {
  /// The type of each sample in the file. Only WAV can hold `float32`.
  Encoding encoding = Encoding::int16;
  /// By default, what the path's extension says.
  std::optional<Format> format = {};
};

}  // namespace tfdsl::audio
