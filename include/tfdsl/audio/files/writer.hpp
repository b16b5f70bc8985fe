#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "tfdsl/audio/files/sound_file.hpp"
#include "tfdsl/audio/options.hpp"
#include "tfdsl/audio/sound.hpp"
#include "tfdsl/io/streams/output.hpp"
#include "tfdsl/types/non_finite.hpp"

namespace tfdsl::detail {

inline audio::Format format_named_by(const std::filesystem::path& path) {
  const std::string extension = path_text(path.extension());
  if (extension == ".wav" || extension == ".WAV") return audio::Format::wav;
  if (extension == ".flac" || extension == ".FLAC") return audio::Format::flac;
  fail<ValueError>("audio::save: {}: the name must end in .wav or .flac, or .format be given",
                   path_text(path));
}

inline int bits_of(audio::Encoding encoding) {
  if (encoding == audio::Encoding::float32) return 32;
  return encoding == audio::Encoding::int16 ? 16 : 24;
}

inline SF_INFO describe_sound(const audio::Sound& sound, audio::Format format, int bits) {
  const Index channels = sound.samples.dim(1);
  const Index most = format == audio::Format::flac ? 8 : 1024;
  check_positive("audio::save", "rate", sound.rate);
  if (channels < 1 || channels > most) {
    fail<ValueError>(
        "audio::save: the samples must be [frames, channels] with 1 to {} channels, not {}", most,
        Sizes{Access::value(sound.samples).extents});
  }
  if (format == audio::Format::flac && bits == 32)
    fail<ValueError>("audio::save: FLAC cannot hold float32");

  // The lengths of a plain WAV file have 32 bits.
  int container = sound.samples.size() * (bits / 8) < 0xFFFF'0000 ? SF_FORMAT_WAV : SF_FORMAT_RF64;
  if (format == audio::Format::flac) container = SF_FORMAT_FLAC;
  const int integers = bits == 16 ? SF_FORMAT_PCM_16 : SF_FORMAT_PCM_24;
  SF_INFO info{};
  info.samplerate = sound.rate;
  info.channels = static_cast<int>(channels);
  info.format = container | (bits == 32 ? SF_FORMAT_FLOAT : integers);
  return info;
}

/// Returns how many were written. libsndfile's own rounding would not undo its reading.
inline sf_count_t write_samples(const SoundFile& file, std::span<const float> samples, int bits) {
  if (bits == 32) return sf_write_float(file.get(), samples.data(), std::ssize(samples));
  const double scale = std::ldexp(1.0, bits - 1);
  const double to_high_bits = std::ldexp(1.0, 32 - bits);
  std::vector<int> integers(samples.size());
  std::ranges::transform(samples, integers.begin(), [&](double x) {
    return static_cast<int>(std::clamp(std::nearbyint(x * scale), -scale, scale - 1) *
                            to_high_bits);
  });
  return sf_write_int(file.get(), integers.data(), std::ssize(integers));
}

inline void write_sound(const std::filesystem::path& path, const audio::Sound& sound,
                        const audio::SaveOptions& options) {
  const int bits = bits_of(options.encoding);
  SF_INFO info =
      describe_sound(sound, options.format ? *options.format : format_named_by(path), bits);
  const std::span<const float> samples = sound.samples.values();
  const auto flaw = std::ranges::find_if_not(samples, [](float x) { return holds_finite(x); });
  if (flaw != samples.end())
    fail<ValueError>("audio::save: frame {} is not finite",
                     (flaw - samples.begin()) / info.channels);

  std::string bytes;
  SoundFile file(bytes, SFM_WRITE, info);
  if (file.get()) {
    // That chunk holds the time of day. A FLAC file with no samples would have no header.
    sf_command(file.get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);
    sf_command(file.get(), SFC_UPDATE_HEADER_NOW, nullptr, 0);
  }
  if (!file.error().empty() || write_samples(file, samples, bits) != std::ssize(samples)) {
    const std::string cause = file.error();
    file.close();
    fail<ValueError>("audio::save: {}: {}", path_text(path), cause);
  }
  file.close();
  OutputFile output("audio::save", path);
  output.write(bytes);
  output.commit();
}

}  // namespace tfdsl::detail
