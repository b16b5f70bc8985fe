#pragma once

// WAV and FLAC files, and resampling. Link `tfdsl::audio`, which adds libsndfile and libsamplerate
// to `tfdsl::io`.

// Some platforms define these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "tfdsl/audio/files.hpp"
#include "tfdsl/audio/resample.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
