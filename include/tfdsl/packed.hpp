#pragma once

// Weights that are packed in narrow formats, and products of 8-bit integers.

// Some platforms define these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

// clang-format off
#include "tfdsl/tfdsl.hpp"

#include "tfdsl/nn/packed.hpp"
#include "tfdsl/ops/matmul_int32.hpp"
// clang-format on

#pragma pop_macro("max")
#pragma pop_macro("min")
