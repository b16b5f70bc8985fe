#pragma once

// Transforms of functions.

// Some platforms define these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "tfdsl/autodiff/recompute.hpp"
#include "tfdsl/autodiff/vmap.hpp"
#include "tfdsl/compile/compile.hpp"
#include "tfdsl/tfdsl.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
