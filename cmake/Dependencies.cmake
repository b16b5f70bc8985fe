find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(fmt 9 REQUIRED)
find_package(Threads REQUIRED)

# Eigen's version file takes a minimum to mean that major version alone.
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "tfdsl needs Eigen 3.4 or later, but found ${Eigen3_VERSION}")
endif()

include(${CMAKE_CURRENT_LIST_DIR}/IoDependencies.cmake)
if(tfdsl_io_missing AND (TFDSL_BUILD_TESTS OR TFDSL_BUILD_EXAMPLES OR TFDSL_BUILD_BENCHMARKS))
  message(FATAL_ERROR "tfdsl::io needs these, which were not found: ${tfdsl_io_missing}")
elseif(tfdsl_io_missing)
  message(STATUS "tfdsl::io is left out, since these were not found: ${tfdsl_io_missing}")
endif()

include(${CMAKE_CURRENT_LIST_DIR}/CudaDependencies.cmake)
if(tfdsl_cuda_missing)
  message(STATUS "tfdsl::cuda is left out, since these were not found: ${tfdsl_cuda_missing}")
endif()
