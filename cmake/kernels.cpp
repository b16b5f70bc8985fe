// The one source of the library that TFDSL_PRECOMPILED_KERNELS builds.

#define TFDSL_BUILDING_KERNELS
#include "tfdsl/precompiled.hpp"
