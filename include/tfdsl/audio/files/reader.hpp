#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tfdsl/audio/files/sound_file.hpp"
#include "tfdsl/audio/files/wav_length.hpp"
#include "tfdsl/audio/options.hpp"
#include "tfdsl/audio/sound.hpp"
#include "tfdsl/io/streams/input_stream.hpp"
#include "tfdsl/types/non_finite.hpp"

namespace tfdsl::detail {

/// Some programs put an ID3v2 tag before a FLAC file. Its size is in four digits of 7 bits.
inline void drop_id3_tag(std::string& bytes) {
  constexpr std::size_t header = 10;
  if (!bytes.starts_with("ID3") || bytes.size() < header) return;
  std::size_t size = 0;
  for (const char digit : bytes.substr(6, 4))
    size = size * 128 + static_cast<unsigned char>(digit) % 128U;
  if (header + size < bytes.size()) bytes.erase(0, header + size);
}

/// Keeps every other format away from libsndfile, which would guess at two dozen.
inline void check_sound_format(const SourceFile& file, std::string& bytes) {
  drop_id3_tag(bytes);
  if (bytes.starts_with("fLaC")) return;
  const bool is_riff = bytes.starts_with("RIFF") || bytes.starts_with("RF64");
  if (is_riff && (bytes.size() < 12 || bytes.compare(8, 4, "WAVE") == 0))
    return settle_wav_length(file, bytes);
  std::string sign = first_bytes(bytes);
  if (bytes.starts_with("OggS")) sign = "it is Ogg";
  if (bytes.starts_with("RIFX")) sign = "it is big-endian RIFX";
  if (bytes.starts_with("\xFF\xFB") || bytes.starts_with("\xFF\xF3")) sign = "it is MP3";
  file.refuse("it is not a WAV or FLAC file: " + sign);
}

/// Block by block, so that no memory is taken on a header's word.
inline std::vector<float> read_samples(const SourceFile& file, const SoundFile& sound,
                                       const SF_INFO& info, const audio::Limits& limits) {
  const auto channels = static_cast<std::size_t>(info.channels);
  const auto check_limit = [&](std::size_t frames) {
    if (frames <= limits.max_samples / channels) return;
    file.refuse(fmt::format("it is past the limit of {} samples (Limits::max_samples)",
                            limits.max_samples));
  };
  const bool has_length = info.frames != SF_COUNT_MAX;
  if (has_length) check_limit(static_cast<std::size_t>(info.frames));

  std::vector<float> samples;
  std::vector<float> block(channels * 1024);
  for (sf_count_t count = 1; count > 0;) {
    count = sf_read_float(sound.get(), block.data(), std::ssize(block));
    samples.insert(samples.end(), block.begin(), block.begin() + count);
    check_limit(samples.size() / channels);
    if (const std::string error = sound.error(); !error.empty()) {
      file.refuse(fmt::format("it is truncated or damaged after {} frames: {}",
                              samples.size() / channels, error));
    }
  }
  if (has_length && std::ssize(samples) / info.channels < info.frames) {
    file.refuse(fmt::format("it is truncated: its header gives {} frames, but it has {}",
                            info.frames, samples.size() / channels));
  }
  return samples;
}

inline audio::Sound read_sound(const char* op, const io::Source& source,
                               const audio::Limits& limits) {
  const SourceFile file(op, source);
  std::string bytes = InputStream(file).read_rest({.max_bytes = limits.max_bytes});
  check_sound_format(file, bytes);
  SF_INFO info{};
  const SoundFile sound(bytes, SFM_READ, info);
  if (!sound.get()) file.refuse("its header is damaged or not supported: " + sound.error());

  const std::vector<float> samples = read_samples(file, sound, info, limits);
  const auto flaw = std::ranges::find_if_not(samples, [](float x) { return holds_finite(x); });
  if (flaw != samples.end())
    file.refuse(fmt::format("frame {} is not finite", (flaw - samples.begin()) / info.channels));
  const auto result =
      Value<float, Cpu>::make(op, extents_of(std::ssize(samples) / info.channels, info.channels));
  std::copy_n(samples.data(), result.extents.count(), result.writable());
  return {Access::tensor<Shape<dynamic, dynamic>>(result), info.samplerate};
}

}  // namespace tfdsl::detail
