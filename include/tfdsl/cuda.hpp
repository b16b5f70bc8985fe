#pragma once

// Tensors on an NVIDIA GPU. A program that includes this links `tfdsl::cuda`.

// Some platforms define these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "tfdsl/backend/cuda.hpp"
#include "tfdsl/backend/cuda/graph.hpp"
#include "tfdsl/backend/cuda/settings.hpp"
#include "tfdsl/tfdsl.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
