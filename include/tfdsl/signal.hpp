#pragma once

// All of <tfdsl/array.hpp>, and Fourier transforms, windows and mel filters.

// Some platforms define these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

// clang-format off
#include "tfdsl/array.hpp"

#include "tfdsl/ops/signal/fft.hpp"
#include "tfdsl/ops/signal/frequencies.hpp"
#include "tfdsl/ops/signal/windows.hpp"
#include "tfdsl/ops/signal/stft.hpp"
#include "tfdsl/ops/signal/mel.hpp"
// clang-format on

#pragma pop_macro("max")
#pragma pop_macro("min")
