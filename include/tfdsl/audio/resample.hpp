#pragma once

#include "tfdsl/audio/sound.hpp"

#ifdef TFDSL_PRECOMPILED_AUDIO
namespace tfdsl::detail {
audio::Sound resample_sound(const char* op, const audio::Sound& sound, int rate);
}  // namespace tfdsl::detail
#else
#include "tfdsl/audio/resampler.hpp"
#endif

namespace tfdsl::audio {

/// The same sound in `ceil(frames * rate / sound.rate)` frames, with no delay, and without the
/// frequencies that the lower rate cannot hold. It is not differentiated.
[[nodiscard]] inline Sound resample(const Sound& sound, int rate) {
  return detail::resample_sound("audio::resample", sound, rate);
}

}  // namespace tfdsl::audio
