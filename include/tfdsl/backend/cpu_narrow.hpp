#pragma once

// As cpu.hpp, for products of narrow numbers.

#ifdef TFDSL_PRECOMPILED_KERNELS
#include "tfdsl/backend/compiled/primitives.hpp"
#else
#include "tfdsl/backend/cpu/narrow/choice.hpp"
#endif
