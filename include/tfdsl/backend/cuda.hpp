#pragma once

// Each primitive means what its namesake in cpu/ says. It queues its work and returns.

#include "tfdsl/backend/cuda/kernels/attention.hpp"
#include "tfdsl/backend/cuda/kernels/convolution.hpp"
#include "tfdsl/backend/cuda/kernels/copy.hpp"
#include "tfdsl/backend/cuda/kernels/gemm.hpp"
#include "tfdsl/backend/cuda/kernels/indices.hpp"
#include "tfdsl/backend/cuda/kernels/map.hpp"
#include "tfdsl/backend/cuda/kernels/normalization.hpp"
#include "tfdsl/backend/cuda/kernels/pooling.hpp"
#include "tfdsl/backend/cuda/kernels/random.hpp"
#include "tfdsl/backend/cuda/kernels/recurrence.hpp"
#include "tfdsl/backend/cuda/kernels/reduce.hpp"
#include "tfdsl/backend/cuda/kernels/rows.hpp"
#include "tfdsl/backend/cuda/kernels/scan.hpp"
#include "tfdsl/backend/cuda/kernels/softmax.hpp"
#include "tfdsl/backend/cuda/kernels/sort.hpp"
#include "tfdsl/backend/cuda/runtime/memory.hpp"

static_assert(tfdsl::detail::Backend<tfdsl::Cuda>);
