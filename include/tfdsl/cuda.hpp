#pragma once

// Tensors on an NVIDIA GPU. A program that includes this links `tfdsl::cuda`.

#include "tfdsl/backend/cuda.hpp"
#include "tfdsl/backend/cuda/graph.hpp"
#include "tfdsl/backend/cuda/settings.hpp"
#include "tfdsl/tfdsl.hpp"
