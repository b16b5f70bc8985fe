// The one source of the library that TFDSL_PRECOMPILED_KERNELS builds.

#define TFDSL_BUILDING_KERNELS
#include "tfdsl/precompiled.hpp"

#include "tfdsl/backend/build_info.hpp"

const char* tfdsl::detail::precompiled_simd() { return cpu::simd_name; }
