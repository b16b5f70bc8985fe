#pragma once

// All of tfdsl, checkpoints, and training on several processes. Link `tfdsl::mpi`.

// Some platforms define these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

// clang-format off
#include "tfdsl/tfdsl.hpp"

#include "tfdsl/distributed/collectives.hpp"
#include "tfdsl/distributed/broadcast.hpp"
#include "tfdsl/distributed/data_parallel.hpp"
#include "tfdsl/distributed/checkpoint.hpp"
// clang-format on

#pragma pop_macro("max")
#pragma pop_macro("min")
