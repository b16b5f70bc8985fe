# What tfdsl::mpi and tfdsl::nccl stand on, after IoDependencies and CudaDependencies. It sets
# tfdsl_mpi_missing and tfdsl_nccl_missing to the parts that were not found.

# The search takes seconds, so an installed tfdsl makes it only for those who ask.
if(NOT TARGET MPI::MPI_CXX AND (NOT CMAKE_FIND_PACKAGE_NAME STREQUAL "tfdsl"
    OR tfdsl_FIND_COMPONENTS MATCHES "mpi|nccl"))
  find_package(MPI 3 QUIET COMPONENTS CXX)
endif()

set(tfdsl_mpi_missing ${tfdsl_io_missing})
# A search that fails leaves an empty target behind.
if(NOT TARGET MPI::MPI_CXX OR (DEFINED MPI_CXX_FOUND AND NOT MPI_CXX_FOUND))
  list(APPEND tfdsl_mpi_missing MPI)
endif()

set(tfdsl_nccl_missing ${tfdsl_mpi_missing} ${tfdsl_cuda_missing})
tfdsl_find_nvidia(tfdsl_nccl_missing nccl nccl.h libnccl.so.2)
