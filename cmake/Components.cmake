# The opt-in targets. Each exists if its libraries are found.

include(${CMAKE_CURRENT_LIST_DIR}/IoDependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/TextAudioDependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/CudaDependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/MpiDependencies.cmake)

if(tfdsl_io_missing AND (TFDSL_BUILD_TESTS OR TFDSL_BUILD_EXAMPLES OR TFDSL_BUILD_BENCHMARKS))
  message(FATAL_ERROR "tfdsl::io needs these, which were not found: ${tfdsl_io_missing}")
endif()

set(tfdsl_components "")
function(tfdsl_add_component name)
  if(tfdsl_${name}_missing)
    message(STATUS "tfdsl::${name} is left out, for want of: ${tfdsl_${name}_missing}")
    return()
  endif()
  add_library(tfdsl_${name} INTERFACE)
  add_library(tfdsl::${name} ALIAS tfdsl_${name})
  set_target_properties(tfdsl_${name} PROPERTIES EXPORT_NAME ${name})
  target_link_libraries(tfdsl_${name} INTERFACE ${ARGN})
  set(tfdsl_components ${tfdsl_components} ${name} PARENT_SCOPE)
endfunction()

tfdsl_add_component(io tfdsl ${tfdsl_io_libraries})
tfdsl_add_component(text tfdsl_io tfdsl::pcre2-8 tfdsl::utf8proc)
tfdsl_add_component(audio tfdsl_io tfdsl::sndfile tfdsl::samplerate)
tfdsl_add_component(cuda tfdsl tfdsl::nvidia_cudart tfdsl::nvidia_nvrtc tfdsl::nvidia_cublasLt
  ${CMAKE_DL_LIBS})
tfdsl_add_component(cudnn tfdsl_cuda tfdsl::nvidia_cudnn)
tfdsl_add_component(mpi tfdsl_io MPI::MPI_CXX)
tfdsl_add_component(nccl tfdsl_mpi tfdsl_cuda tfdsl::nvidia_nccl)
