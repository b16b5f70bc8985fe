#pragma once

#include "tfdsl/backend/cpu/attention.hpp"
#include "tfdsl/backend/cpu/convolution.hpp"
#include "tfdsl/backend/cpu/copy.hpp"
#include "tfdsl/backend/cpu/gemm.hpp"
#include "tfdsl/backend/cpu/indexed.hpp"
#include "tfdsl/backend/cpu/map.hpp"
#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/normalization.hpp"
#include "tfdsl/backend/cpu/pool.hpp"
#include "tfdsl/backend/cpu/random.hpp"
#include "tfdsl/backend/cpu/recurrence.hpp"
#include "tfdsl/backend/cpu/reduce.hpp"
#include "tfdsl/backend/cpu/scan.hpp"
#include "tfdsl/backend/cpu/softmax.hpp"
#include "tfdsl/backend/cpu/sort.hpp"
#include "tfdsl/backend/primitives.hpp"

static_assert(tfdsl::detail::Backend<tfdsl::Cpu>);
