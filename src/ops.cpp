// The ops that <tfdsl/precompiled.hpp> lists.

#define TFDSL_BUILDING_KERNELS
#include "tfdsl/precompiled.hpp"
