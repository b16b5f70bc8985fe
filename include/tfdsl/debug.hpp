#pragma once

// All of tfdsl, and the scopes that find the first NaN and the slowest op.

// clang-format off
#include "tfdsl/tfdsl.hpp"

#include "tfdsl/debug/finite_check.hpp"
#include "tfdsl/debug/profile.hpp"
// clang-format on
