#pragma once

// Lets <tfdsl/mpi.hpp> take tensors on a GPU. Link `tfdsl::nccl`. No real GPU has run this.

// Some platforms define these as macros.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include "tfdsl/cuda.hpp"
#include "tfdsl/distributed/nccl_transport.hpp"
#include "tfdsl/mpi.hpp"

#pragma pop_macro("max")
#pragma pop_macro("min")
