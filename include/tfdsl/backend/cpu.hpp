#pragma once

// The CPU's primitives: their definitions, or calls into the library `tfdsl::kernels`.

#include "tfdsl/backend/api/elements.hpp"
#include "tfdsl/backend/api/host.hpp"
#include "tfdsl/backend/api/primitives.hpp"

#ifdef TFDSL_PRECOMPILED_KERNELS
#include "tfdsl/backend/compiled/map.hpp"
#include "tfdsl/backend/compiled/primitives.hpp"
#else
#include "tfdsl/backend/cpu/maps/copy.hpp"
#include "tfdsl/backend/cpu/maps/indexed.hpp"
#include "tfdsl/backend/cpu/maps/map.hpp"
#include "tfdsl/backend/cpu/maps/random.hpp"
#include "tfdsl/backend/cpu/maps/reduce.hpp"
#include "tfdsl/backend/cpu/maps/scan.hpp"
#include "tfdsl/backend/cpu/maps/sort.hpp"
#include "tfdsl/backend/cpu/memory.hpp"
#include "tfdsl/backend/cpu/networks/attention.hpp"
#include "tfdsl/backend/cpu/networks/convolution.hpp"
#include "tfdsl/backend/cpu/networks/normalization.hpp"
#include "tfdsl/backend/cpu/networks/pooling.hpp"
#include "tfdsl/backend/cpu/networks/recurrence.hpp"
#include "tfdsl/backend/cpu/networks/softmax.hpp"
#include "tfdsl/backend/cpu/products/gemm.hpp"
#endif

static_assert(tfdsl::detail::Backend<tfdsl::Cpu>);
