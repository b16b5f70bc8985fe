#pragma once

// All of <tfdsl/array.hpp>, and linear algebra.

// Some platforms define these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

// clang-format off
#include "tfdsl/array.hpp"

#include "tfdsl/ops/linalg/vectors.hpp"
#include "tfdsl/ops/linalg/decompositions.hpp"
#include "tfdsl/ops/linalg/determinant.hpp"
#include "tfdsl/ops/linalg/inverse.hpp"
#include "tfdsl/ops/linalg/powers.hpp"
#include "tfdsl/ops/linalg/norms.hpp"
// clang-format on

#pragma pop_macro("max")
#pragma pop_macro("min")
