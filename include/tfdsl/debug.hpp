#pragma once

// All of tfdsl, and the scopes that find the first NaN, a dropped gradient and the slowest op.

// Some platforms define these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

// clang-format off
#include "tfdsl/tfdsl.hpp"

#include "tfdsl/debug/dropped_gradient_check.hpp"
#include "tfdsl/debug/finite_check.hpp"
#include "tfdsl/debug/profile.hpp"
// clang-format on

#pragma pop_macro("max")
#pragma pop_macro("min")
