#pragma once

// As cpu.hpp, for the Fourier transform.

#ifdef TFDSL_PRECOMPILED_KERNELS
#include "tfdsl/backend/compiled/primitives.hpp"
#else
#include "tfdsl/backend/cpu/signals/fourier.hpp"
#endif
