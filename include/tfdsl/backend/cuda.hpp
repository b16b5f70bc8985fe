#pragma once

// Each primitive means what its namesake in cpu/ says. It queues its work and returns.

#include "tfdsl/backend/cuda/attention.hpp"
#include "tfdsl/backend/cuda/convolution.hpp"
#include "tfdsl/backend/cuda/copy.hpp"
#include "tfdsl/backend/cuda/gemm.hpp"
#include "tfdsl/backend/cuda/indices.hpp"
#include "tfdsl/backend/cuda/map.hpp"
#include "tfdsl/backend/cuda/memory.hpp"
#include "tfdsl/backend/cuda/normalization.hpp"
#include "tfdsl/backend/cuda/pool.hpp"
#include "tfdsl/backend/cuda/random.hpp"
#include "tfdsl/backend/cuda/recurrence.hpp"
#include "tfdsl/backend/cuda/reduce.hpp"
#include "tfdsl/backend/cuda/rows.hpp"
#include "tfdsl/backend/cuda/scan.hpp"
#include "tfdsl/backend/cuda/softmax.hpp"
#include "tfdsl/backend/cuda/sort.hpp"

static_assert(tfdsl::detail::Backend<tfdsl::Cuda>);
