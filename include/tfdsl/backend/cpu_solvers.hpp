#pragma once

// As cpu.hpp, for the factorisations, which only some ops need.

#ifdef TFDSL_PRECOMPILED_KERNELS
#include "tfdsl/backend/compiled/primitives.hpp"
#else
#include "tfdsl/backend/cpu/products/solvers.hpp"
#endif
