# Preloaded, this library takes the place of CUDA's own. README.md says what it does and does not show.
find_package(Boost REQUIRED CONFIG COMPONENTS context)

add_library(emulated_cuda SHARED runtime.cpp graphs.cpp blas.cpp)
target_link_libraries(emulated_cuda PRIVATE tfdsl::nvidia_cublasLt Boost::context Eigen3::Eigen fmt::fmt
  tfdsl_warnings ${CMAKE_DL_LIBS})
target_include_directories(emulated_cuda SYSTEM PRIVATE ${TFDSL_cudart_INCLUDE_DIR} ${TFDSL_nvrtc_INCLUDE_DIR})
target_compile_features(emulated_cuda PRIVATE cxx_std_20)
target_compile_options(emulated_cuda PRIVATE -O2 -ftree-vectorize)
# It builds about a thousand small kernels, and g++ starts sooner than clang.
find_program(EMULATION_COMPILER NAMES g++ ${CMAKE_CXX_COMPILER} REQUIRED)
target_compile_definitions(emulated_cuda PRIVATE HOST_COMPILER="${EMULATION_COMPILER}"
  INTRINSICS="${CMAKE_CURRENT_SOURCE_DIR}/intrinsics.inc")

if(TARGET tfdsl::cudnn)
  target_sources(emulated_cuda PRIVATE cudnn.cpp)
  target_include_directories(emulated_cuda SYSTEM PRIVATE ${TFDSL_cudnn_INCLUDE_DIR})
endif()

if(TARGET tfdsl::nccl)
  add_library(emulated_nccl SHARED nccl/nccl.cpp)
  target_link_libraries(emulated_nccl PRIVATE MPI::MPI_CXX fmt::fmt tfdsl_warnings)
  target_include_directories(emulated_nccl SYSTEM PRIVATE ${TFDSL_cudart_INCLUDE_DIR} ${TFDSL_nccl_INCLUDE_DIR})
  target_compile_features(emulated_nccl PRIVATE cxx_std_20)
endif()
