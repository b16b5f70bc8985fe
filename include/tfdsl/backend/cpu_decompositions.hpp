#pragma once

// As cpu.hpp, for the decompositions of <tfdsl/linalg.hpp>.

#ifdef TFDSL_PRECOMPILED_KERNELS
#include "tfdsl/backend/compiled/primitives.hpp"
#else
#include "tfdsl/backend/cpu/products/decompositions.hpp"
#endif
