#pragma once

// Mixed precision, on either device.

// Some platforms define these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

// clang-format off
#include "tfdsl/tfdsl.hpp"

#include "tfdsl/ops/precision.hpp"
// clang-format on

#pragma pop_macro("max")
#pragma pop_macro("min")
