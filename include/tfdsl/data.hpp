#pragma once

// All of tfdsl, and input pipelines.

// Some platforms define these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "tfdsl/tfdsl.hpp"

#include "tfdsl/data/augment.hpp"
#include "tfdsl/data/prefetch.hpp"
#include "tfdsl/data/rebatch.hpp"
#include "tfdsl/data/stages.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
