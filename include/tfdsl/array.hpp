#pragma once

// All of <tfdsl/tfdsl.hpp>, and the rest of what NumPy has for arrays. Programs often have their
// own functions of these names, so that header leaves them out.

// Some platforms define these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

// clang-format off
#include "tfdsl/tfdsl.hpp"

#include "tfdsl/core/print_model.hpp"
#include "tfdsl/ops/extra_creation.hpp"
#include "tfdsl/ops/extra_math.hpp"
#include "tfdsl/ops/extra_activations.hpp"
#include "tfdsl/ops/bitwise.hpp"
#include "tfdsl/ops/random_like.hpp"
#include "tfdsl/ops/coordinates.hpp"
#include "tfdsl/ops/search.hpp"
#include "tfdsl/ops/rearrange.hpp"
#include "tfdsl/ops/pad_modes.hpp"
#include "tfdsl/ops/series.hpp"
#include "tfdsl/ops/quantile.hpp"
#include "tfdsl/ops/model_arithmetic.hpp"
// clang-format on

#pragma pop_macro("max")
#pragma pop_macro("min")
