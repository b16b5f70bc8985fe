#pragma once

#include <samplerate.h>

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "tfdsl/audio/sound.hpp"

namespace tfdsl::detail {

/// Fills `to` by a windowed sinc. `from` ends in enough silence for that.
inline void resample_channel(const char* op, const std::vector<float>& from, std::vector<float>& to,
                             double ratio) {
  SRC_DATA job{};
  job.data_in = from.data();
  job.input_frames = std::ssize(from);
  job.data_out = to.data();
  job.output_frames = std::ssize(to);
  job.src_ratio = ratio;
  if (const int error = src_simple(&job, SRC_SINC_MEDIUM_QUALITY, 1))
    fail<ValueError>("{}: {}", op, src_strerror(error));
  if (job.output_frames_gen != job.output_frames) {
    fail<Error>("{}: libsamplerate gave {} frames, not {}", op, job.output_frames_gen,
                job.output_frames);
  }
}

inline audio::Sound resample_sound(const char* op, const audio::Sound& sound, int rate) {
  check_positive(op, "sound's rate", sound.rate);
  check_positive(op, "rate", rate);
  if (rate == sound.rate) return sound;
  check_untracked(op, Access::value(sound.samples));
  const double ratio = static_cast<double>(rate) / sound.rate;
  if (src_is_valid_ratio(ratio) == 0) {
    fail<ValueError>("{}: the rates {} and {} differ by more than 256 times", op, sound.rate, rate);
  }

  const auto [frames, channels] = sound.samples.dims();
  const Index new_frames =
      frames / sound.rate * rate + (frames % sound.rate * rate + sound.rate - 1) / sound.rate;
  const auto result = Value<float, Cpu>::make(op, extents_of(new_frames, channels));
  const float* const samples = sound.samples.values().data();
  std::vector<float> from(static_cast<std::size_t>(frames + Index{2} * (sound.rate / rate + 1)));
  std::vector<float> to(static_cast<std::size_t>(new_frames));
  for (Index channel = 0; channel < channels && frames > 0; ++channel) {
    for (Index i = 0; i < frames; ++i)
      from[static_cast<std::size_t>(i)] = samples[i * channels + channel];
    resample_channel(op, from, to, ratio);
    for (Index i = 0; const float sample : to) result.writable()[i++ * channels + channel] = sample;
  }
  return {Access::tensor<Shape<dynamic, dynamic>>(result), rate};
}

}  // namespace tfdsl::detail
