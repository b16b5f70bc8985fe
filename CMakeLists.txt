cmake_minimum_required(VERSION 3.25)
project(tfdsl VERSION 0.1.0 DESCRIPTION "A typed tensor DSL for C++20" LANGUAGES CXX)

option(TFDSL_NATIVE "Compile everything that links tfdsl for this machine's instruction set" OFF)
option(TFDSL_PRECOMPILED_KERNELS "Build the common kernels once, as an optimised static library" OFF)
option(TFDSL_BUILD_TESTS "Build the tests" OFF)
option(TFDSL_BUILD_EXAMPLES "Build the examples" OFF)
option(TFDSL_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(TFDSL_BUILD_FUZZER "Build the fuzzer of the file formats, with clang" OFF)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)

add_library(tfdsl INTERFACE)
add_library(tfdsl::tfdsl ALIAS tfdsl)
target_compile_features(tfdsl INTERFACE cxx_std_20)
target_include_directories(tfdsl INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(tfdsl INTERFACE Eigen3::Eigen Boost::headers fmt::fmt Threads::Threads)
set(tfdsl_targets tfdsl)

if(TFDSL_NATIVE)
  target_compile_options(tfdsl INTERFACE -march=native)
endif()

if(TFDSL_PRECOMPILED_KERNELS)
  include(cmake/PrecompiledKernels.cmake)
endif()

if(NOT tfdsl_io_missing)
  add_library(tfdsl_io INTERFACE)
  add_library(tfdsl::io ALIAS tfdsl_io)
  set_target_properties(tfdsl_io PROPERTIES EXPORT_NAME io)
  target_link_libraries(tfdsl_io INTERFACE tfdsl ${tfdsl_io_libraries})
endif()

if(NOT tfdsl_cuda_missing)
  add_library(tfdsl_cuda INTERFACE)
  add_library(tfdsl::cuda ALIAS tfdsl_cuda)
  set_target_properties(tfdsl_cuda PROPERTIES EXPORT_NAME cuda)
  target_link_libraries(tfdsl_cuda INTERFACE tfdsl tfdsl::nvidia_cudart tfdsl::nvidia_nvrtc
    tfdsl::nvidia_cublasLt)
endif()

if(NOT tfdsl_cudnn_missing)
  add_library(tfdsl_cudnn INTERFACE)
  add_library(tfdsl::cudnn ALIAS tfdsl_cudnn)
  set_target_properties(tfdsl_cudnn PROPERTIES EXPORT_NAME cudnn)
  target_link_libraries(tfdsl_cudnn INTERFACE tfdsl_cuda tfdsl::nvidia_cudnn)
endif()

include(cmake/Install.cmake)

# For the project's own programs only.
add_library(tfdsl_warnings INTERFACE)
target_compile_options(tfdsl_warnings INTERFACE -Wall -Wextra -Wconversion -Wshadow -Wpedantic)

if(TFDSL_BUILD_TESTS)
  enable_testing()
  # It takes longest to build, so it starts first.
  add_subdirectory(tests/conformance)
endif()
if(TFDSL_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(TFDSL_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(TFDSL_BUILD_FUZZER)
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  add_executable(fuzz tests/io/parsers.cpp)
  target_link_libraries(fuzz PRIVATE tfdsl::io tfdsl_warnings ${sanitizers})
  target_compile_options(fuzz PRIVATE ${sanitizers} -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS)
endif()
if(TFDSL_BUILD_TESTS)
  if(TARGET tfdsl::cuda)
    add_subdirectory(tests/emulated)
  endif()
  include(cmake/HeadersAlone.cmake)
  add_subdirectory(tests)
endif()
