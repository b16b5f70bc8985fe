// The only source that needs libsndfile and libsamplerate, so that a program with no sound needs
// neither.

#include "tfdsl/audio/files/reader.hpp"
#include "tfdsl/audio/files/writer.hpp"
#include "tfdsl/audio/resampler.hpp"

// These emit its entry points alone, as in text.cpp.
[[gnu::used]] constexpr auto reader = &tfdsl::detail::read_sound;
[[gnu::used]] constexpr auto writer = &tfdsl::detail::write_sound;
[[gnu::used]] constexpr auto resampler = &tfdsl::detail::resample_sound;
