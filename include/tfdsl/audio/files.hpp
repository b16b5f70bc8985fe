#pragma once

#include <cstdint>
#include <filesystem>
#include <numeric>

#include "tfdsl/audio/options.hpp"
#include "tfdsl/audio/resample.hpp"
#include "tfdsl/io/source.hpp"

#ifdef TFDSL_PRECOMPILED_AUDIO
namespace tfdsl::detail {
audio::Sound read_sound(const char* op, const io::Source& source, const audio::Limits& limits);
void write_sound(const std::filesystem::path& path, const audio::Sound& sound,
                 const audio::SaveOptions& options);
}  // namespace tfdsl::detail
#else
#include "tfdsl/audio/files/reader.hpp"
#include "tfdsl/audio/files/writer.hpp"
#endif

namespace tfdsl::detail {

inline audio::Sound mean_of_channels(const char* op, const audio::Sound& sound) {
  const auto [frames, channels] = sound.samples.dims();
  if (channels == 1) return sound;
  const auto mean = Value<float, Cpu>::make(op, extents_of(frames, 1));
  const float* frame = sound.samples.values().data();
  for (Index i = 0; i < frames; ++i, frame += channels) {
    const double sum = std::accumulate(frame, frame + channels, 0.0);
    mean.writable()[i] = static_cast<float>(sum / static_cast<double>(channels));
  }
  return {Access::tensor<Shape<dynamic, dynamic>>(mean), sound.rate};
}

}  // namespace tfdsl::detail

namespace tfdsl::audio {

/// A WAV or FLAC file, whatever its name. An integer of `n` bits is divided by `2^(n - 1)`.
[[nodiscard]] inline Sound load(const io::Source& source, const Limits& limits = {}) {
  return detail::read_sound("audio::load", source, limits);
}

/// The mean of the file's channels, at this rate.
[[nodiscard]] inline Tensor<float, Shape<dynamic>> load_mono(const io::Source& source, int rate,
                                                             const Limits& limits = {}) {
  constexpr const char* op = "audio::load_mono";
  detail::check_positive(op, "rate", rate);
  const Sound mono = detail::mean_of_channels(op, detail::read_sound(op, source, limits));
  if (static_cast<double>(mono.samples.size()) * rate / mono.rate >
      static_cast<double>(limits.max_samples)) {
    detail::fail<FormatError>(
        "{}: {}: at {} Hz it is past the limit of {} samples (Limits::max_samples)", op,
        source.name(), rate, limits.max_samples);
  }
  if (const Index own = mono.rate; own > Index{256} * rate || rate > 256 * own) {
    detail::fail<FormatError>("{}: {}: its rate of {} Hz and {} differ by more than 256 times", op,
                              source.name(), own, rate);
  }
  const Sound sound = detail::resample_sound(op, mono, rate);
  auto samples = detail::Access::value(sound.samples);
  samples.extents = detail::extents_of(sound.samples.size());
  return detail::Access::tensor<Shape<dynamic>>(samples);
}

/// The file takes the place of an old one only when it is whole. Integers are rounded and clipped.
inline void save(const std::filesystem::path& path, const Sound& sound,
                 const SaveOptions& options = {}) {
  detail::write_sound(path, sound, options);
}

}  // namespace tfdsl::audio
